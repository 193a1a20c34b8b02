import { concurrently } from '../../support/concurrently.js';
import { realKubeBlocks, type RealKubeBlocks } from '../../support/kubeblocks.js';
import { Workbench } from '../fixture/workbench.js';
import { portableScenarios } from '../portable/index.js';

describe('OpsRequest against the real KubeBlocks', function () {
  this.timeout(300_000);
  let backend: RealKubeBlocks | undefined;
  let bench: Workbench | undefined;

  before(async function () {
    backend = await realKubeBlocks(this);
    bench = await Workbench.open(backend, 'portable');
    await bench.startOperator();
  });

  after(async () => {
    await bench?.close();
    await backend?.stop();
  });

  const test = concurrently(4);
  portableScenarios((title, body) => test(title, () => body(bench!)));
});
