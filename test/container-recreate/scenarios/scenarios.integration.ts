import { simulatedCluster } from '../../support/cluster.js';
import { together } from '../../support/concurrently.js';
import { admission } from './admission.js';
import { agents } from './agents.js';
import { crashes } from './crashes.js';
import { drain } from './drain.js';
import { RestartFixture, type Scenario } from './fixture/fixture.js';
import { hooks } from './hooks.js';
import { outage } from './outage.js';
import { outcomes } from './outcomes.js';
import { queue } from './queue.js';
import { restarts } from './restarts.js';
import { workflow } from './workflow.js';

describe('ContainerRecreateRequest', () => {
  let fixture: RestartFixture;
  const test = together('operators', {
    limit: 10,
    before: async () => (fixture = new RestartFixture(await simulatedCluster())).open(),
    after: () => fixture.close(),
  });

  const scenario: Scenario = (title, body) => test(title, () => body(fixture));
  // The longest waits come first, so that the rest runs beside them.
  const groups = [outcomes, crashes, outage, hooks, restarts, admission, drain, queue, agents, workflow];
  for (const group of groups) group(scenario);
});
