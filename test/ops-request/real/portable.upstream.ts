import assert from 'node:assert/strict';
import { concurrently } from '../../support/concurrently.js';
import { realKubeBlocks, type RealKubeBlocks } from '../../support/kubeblocks.js';
import { OpsFixture } from '../fixture/fixture.js';
import { portableScenarios } from '../portable/index.js';
import { census, outcomeOf } from '../portable/outcome.js';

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
  test('a resize that leaves too little memory to start is mended by the next', async () => {
    const db = await fixture!.cluster({ components: [{ replicas: 1 }] });
    const resize = (memory: string, force = false) =>
      db.request({
        type: 'VerticalScaling',
        force,
        verticalScaling: [{ componentName: 'main', limits: { memory } }],
      });
    const bad = await resize('1Mi');
    await bad.until('to pass on the reason', ({ status }) =>
      /is not ready: |is failing: /.test(JSON.stringify(status ?? {})),
    );
    assert.deepEqual(census((await outcomeOf(await resize('64Mi', true))).pods), ['main-0']);
    await bad.phase('Aborted');
  });
  portableScenarios((title, body) => test(title, () => body(fixture!)));
});
