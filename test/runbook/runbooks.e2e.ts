import { OpsFixture } from '../ops-request/fixture/fixture.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import type { Scenario } from './fixture.js';
import { Stage } from './stage.js';
import { steps } from './steps.js';

describe('Runbooks:', () => {
  let stage: Stage;
  before(async () => (stage = new Stage(await simulatedCluster())).open());
  after(() => stage.close());

  const test = concurrently(12);
  const scenario: Scenario = (title, body) => test(title, () => new OpsFixture(stage.kubeBlocks).use(body));

  // The longest waits come first, so that the rest runs beside them.
  describe('each kind of step:', () => steps(scenario));
});
