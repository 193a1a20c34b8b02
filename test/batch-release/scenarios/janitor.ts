import assert from 'node:assert/strict';
import { batchReleases, HPA_SUFFIX } from '../../../src/resources/batch-release/wire.js';
import { addAutoscaler, canariesOf, rolling } from '../fixture/deployments.js';
import { deployment, statefulSet } from '../fixture/drivers.js';
import { passes } from '../fixture/eventually.js';
import { TestRelease } from '../fixture/release.js';
import { type Scenario, Workbench } from '../fixture/workbench.js';
import { TestWorkload } from '../fixture/workload.js';

export function janitor(scenario: Scenario): void {
  scenario(
    'The marks of a release that vanished without finalising are cleared, all but the hold',
    async (shared) => {
      const bench = await Workbench.open(shared.sandbox, 'release-janitor');
      try {
        const start = () => bench.startOperator({ args: ['--lease-duration', '2s'] });
        const options = { replicas: 2, spec: { strategy: rolling(1, 0) } };
        const pending = () => TestWorkload.pending(bench, deployment, options);
        const [operator, partition, canary, blueGreen, ordered] = await Promise.all([
          start(),
          pending(),
          pending(),
          pending(),
          TestWorkload.pending(bench, statefulSet, { replicas: 2 }),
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
          await bench.patch(batchReleases, release.ref.name, { metadata: { finalizers: null } });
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
      } finally {
        await bench.close();
      }
    },
  );
}
