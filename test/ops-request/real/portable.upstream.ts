import { concurrently } from '../../support/concurrently.js';
import { realKubeBlocks, type RealKubeBlocks } from '../../support/kubeblocks.js';
import { OpsFixture } from '../fixture/fixture.js';
import { portableScenarios } from '../portable/index.js';

describe('OpsRequest against the real KubeBlocks', () => {
  let backend: RealKubeBlocks | undefined;
  let fixture: OpsFixture | undefined;

  before(async function () {
    backend = await realKubeBlocks(this);
    fixture = await new OpsFixture(backend, 'portable').open();
    await fixture.startOperator();
  });

  after(async () => {
    await fixture?.close();
    await backend?.stop();
  });

  const test = concurrently(4);
  portableScenarios((title, body) => test(title, () => body(fixture!)));
});
