import assert from 'node:assert/strict';
import { OpsFixture } from '../ops-request/fixture/fixture.js';
import { realKubeBlocks } from '../support/kubeblocks.js';
import { playNight } from './night.js';

describe('A maintenance night against the real KubeBlocks', () => {
  let backend: Awaited<ReturnType<typeof realKubeBlocks>> | undefined;
  before(async function () {
    backend = await realKubeBlocks(this);
  });
  after(() => backend?.stop());

  it('switches over, upgrades and releases once, though the operator is killed in each step', () =>
    new OpsFixture(backend!, 'night').use(async (fixture) => {
      const switchover = [
        {
          componentName: 'main',
          instanceName: '${target.name}-main-0',
          candidateName: '${target.name}-main-1',
        },
      ];
      await playNight(fixture, {
        components: [{ componentDef: 'replicated' }],
        preparation: { type: 'Switchover', switchover },
        isPreparing: async ({ name }) => (await backend!.switchoverCalls(fixture.namespace, name)).length > 0,
        async hold(db, step, isHeld) {
          // After the switchover, pod 0 follows, and is upgraded first.
          if (step === 'upgrade') await (isHeld ? db.hold(0) : db.release(0));
          else await backend!.holdRole(fixture.namespace, db.podName(1), isHeld);
        },
      });
      for (const name of ['billing', 'orders']) {
        // KubeBlocks makes calls of its own before it updates a pod, which name no candidate.
        const calls = await backend!.switchoverCalls(fixture.namespace, name);
        assert.deepEqual(calls.map((call) => call.KB_SWITCHOVER_CANDIDATE_NAME).filter(Boolean), [
          `${name}-main-1`,
        ]);
      }
    }));
});
