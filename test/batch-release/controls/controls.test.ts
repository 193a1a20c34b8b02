import { simulatedCluster } from '../../support/cluster.js';
import { concurrently } from '../../support/concurrently.js';
import { type Scenario, Workbench } from '../fixture/workbench.js';
import { abort } from './abort.js';
import { badInput } from './bad-input.js';
import { deadlines } from './deadlines.js';
import { otherWriters } from './other-writers.js';
import { pauses } from './pauses.js';
import { reporting } from './reporting.js';

describe('BatchRelease controls', function () {
  this.timeout(400_000);
  let bench: Workbench | undefined;

  before(async function () {
    bench = await Workbench.open(await simulatedCluster(this), 'release-controls');
    await bench.startOperator();
  });
  after(() => bench?.close());

  const test = concurrently(10);
  const scenario: Scenario = (title, body) => test(title, () => bench!.play(body));
  for (const group of [abort, otherWriters, deadlines, pauses, badInput, reporting]) group(scenario);
});
