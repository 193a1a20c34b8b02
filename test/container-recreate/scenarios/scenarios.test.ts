import { simulatedCluster } from '../../support/cluster.js';
import { concurrently } from '../../support/concurrently.js';
import { admission } from './admission.js';
import { agents } from './agents.js';
import { crashes } from './crashes.js';
import { drain } from './drain.js';
import { endings } from './endings.js';
import { type Scenario, World } from './fixture/world.js';
import { hooks } from './hooks.js';
import { outage } from './outage.js';
import { queue } from './queue.js';
import { restarts } from './restarts.js';
import { workflow } from './workflow.js';

describe('ContainerRecreateRequest scenarios', function () {
  this.timeout(300_000);
  let world: World | undefined;

  before(async function () {
    world = new World(await simulatedCluster(this));
    await world.start();
  });
  after(() => world?.stop());

  const test = concurrently(10);
  const scenario: Scenario = (title, body) => test(title, () => body(world!));
  // The longest waits come first, so that the rest runs beside them.
  const groups = [endings, crashes, outage, hooks, restarts, admission, drain, queue, agents, workflow];
  for (const group of groups) group(scenario);
});
