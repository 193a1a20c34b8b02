import { concurrently } from '../../support/concurrently.js';
import { type KruiseWorkloads, kruiseWorkloads } from '../../support/kruise.js';
import { type Scenario, Workbench } from '../fixture/workbench.js';
import { abortScenarios } from './abort.js';
import { blueGreenScenarios } from './blue-green.js';
import { managerScenarios } from './manager.js';
import { partitionScenarios } from './partitions.js';
import { releaseScenarios } from './releases.js';

describe(`BatchRelease beside ${process.env.KRUISE_MANAGER ? 'kruise-manager' : 'the Kruise stand-in'}`, function () {
  this.timeout(300_000);
  const test = concurrently(8);
  let kruise: KruiseWorkloads | undefined;
  let bench: Workbench | undefined;

  before(async function () {
    kruise = await kruiseWorkloads(this);
    bench = await Workbench.open(kruise.sandbox, 'kruise');
    await bench.startOperator();
  });

  after(async () => {
    try {
      await bench?.close();
    } finally {
      await kruise?.stop();
    }
  });

  const scenario: Scenario = (title, body) => test(title, () => bench!.play(body));
  managerScenarios(scenario);
  releaseScenarios(scenario);
  blueGreenScenarios(scenario);
  abortScenarios(scenario);
  partitionScenarios(scenario);
});
