import assert from 'node:assert/strict';
import { batchReleases, HPA_SUFFIX } from '../../../src/api/batch-release/wire.js';
import { passes } from '../../support/eventually.js';
import { SAME_REPLICA, type Scenario } from '../../support/fixture.js';
import { addAutoscaler, canariesOf, rolling } from '../fixture/deployments.js';
import { deployment, statefulSet } from '../fixture/drivers.js';
import { TestRelease } from '../fixture/release.js';
import { TestWorkload } from '../fixture/workload.js';

export function janitor(scenario: Scenario): void {
  scenario(
    'The marks of a release that vanished without finalising are cleared, all but the hold',
    async (fixture) => {
      const start = () => fixture.startOperator({ args: ['--kinds', 'BatchRelease', ...SAME_REPLICA] });
      const options = { replicas: 2, spec: { strategy: rolling(1, 0) } };
      const pending = () => TestWorkload.pending(fixture, deployment, options);
      const [operator, partition, canary, blueGreen, ordered] = await Promise.all([
        start(),
        pending(),
        pending(),
        pending(),
        TestWorkload.pending(fixture, statefulSet, { replicas: 2 }),
      ]);
      const target = await addAutoscaler(blueGreen);
      const releases = await Promise.all([
        TestRelease.create(partition),
        TestRelease.create(canary, { rollingStyle: 'Canary' }),
        TestRelease.create(blueGreen, { rollingStyle: 'BlueGreen' }),
        TestRelease.create(ordered),
      ]);
      for (const release of releases) await release.batch(0);
      assert.equal(await target(), blueGreen.name + HPA_SUFFIX);

      // A running operator would put its finalizer back.
      await operator.stop('SIGKILL');
      for (const release of releases) {
        await fixture.patch(batchReleases, release.ref.name, { metadata: { finalizers: null } });
        await release.delete();
      }
      await start();

      for (const workload of [partition, canary, blueGreen, ordered]) {
        await passes(`${workload.name} to be cleared`, async () =>
          assert.deepEqual(await workload.marks(), []),
        );
        assert.equal(await workload.isHeld(), true);
      }
      for (const workload of [partition, blueGreen]) {
        const { strategy, minReadySeconds } = (await workload.read()).spec;
        assert.deepEqual([strategy, minReadySeconds], [options.spec.strategy, undefined]);
      }
      await passes('the HPA to be restored', async () => assert.equal(await target(), blueGreen.name));
      await passes('the canary to go', async () => assert.deepEqual(await canariesOf(canary), []));
    },
  );
}
