import { concurrently } from '../../support/concurrently.js';
import { realLegacyKubeBlocks } from '../../support/kubeblocks-legacy.js';
import type { Backend } from '../fixture/backend.js';
import { OpsFixture } from '../fixture/fixture.js';
import { portable } from './portable.js';

describe('Legacy OpsRequest against the real KubeBlocks', () => {
  let backend: Backend | undefined;
  let fixture: OpsFixture | undefined;

  before(async function () {
    backend = await realLegacyKubeBlocks(this);
    fixture = await new OpsFixture(backend, 'portable').open();
    await fixture.startOperator();
  });

  after(async () => {
    await fixture?.close();
    await backend?.stop();
  });

  const test = concurrently(4);
  portable((title, body) => test(title, () => body(fixture!)));
});
