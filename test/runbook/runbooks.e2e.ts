import { OpsFixture } from '../ops-request/fixture/fixture.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { mistakes, policyWindow } from './applying.js';
import { approvals } from './approvals.js';
import { commands } from './commands.js';
import { examples } from './examples.js';
import { failures } from './failures.js';
import type { Scenario } from './fixture.js';
import { fleets } from './fleets.js';
import { releases } from './releases.js';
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
  describe('the command line:', () => commands(scenario));
  describe('releases:', () => releases(scenario));
  describe("a ReleasePolicy's window:", () => policyWindow(scenario));
  describe('fleets and locks:', () => fleets(scenario));
  describe('failures and steering:', () => failures(scenario));
  describe('approvals:', () => approvals(scenario, () => stage.receiver));
  describe('mistakes:', () => mistakes(scenario));
  describe('the examples:', () => examples(scenario));
});
