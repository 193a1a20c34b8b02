import assert from 'node:assert/strict';
import { CANARY_FINALIZER, HPA_SUFFIX } from '../../../src/api/batch-release/wire.js';
import type { Scenario } from '../../support/fixture.js';
import { addAutoscaler, canariesOf } from '../fixture/deployments.js';
import { deployment, statefulSet } from '../fixture/drivers.js';
import { TestRelease } from '../fixture/release.js';
import { ownedByRollout } from '../fixture/rollout.js';
import { TestWorkload } from '../fixture/workload.js';

const FOUR = { replicas: 4 };

export function managed(scenario: Scenario): void {
  const metadata = ownedByRollout();

  scenario(
    'A Rollout can drive a release to its end, and finds its spec and annotations untouched',
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, deployment, FOUR);
      const release = await TestRelease.create(workload, { metadata, rolloutID: 'r1' });
      const first = await release.batch(0);
      await release.allow(1);
      await release.batch(1);
      await workload.settles({ v1: 2, v2: 2 });
      const hash = first.status?.observedReleasePlanHash;
      const rehashed = release.versions.find(
        ({ status }) => status && status.observedReleasePlanHash !== hash,
      );
      assert.equal(rehashed?.status?.canaryStatus?.currentBatch, 1);
      assert.notEqual(rehashed.status.canaryStatus.batchState, 'Ready');

      await release.editPlan({ batchPartition: null, finalizingPolicy: 'WaitResume' });
      const last = await release.phase('Completed');
      await release.delete();
      await workload.settles({ v2: 4 });
      assert.deepEqual(await workload.marks(), []);
      assert.equal(last.metadata.generation, 3);
      assert.deepEqual(
        release.versions.flatMap((each) => Object.keys(each.metadata.annotations ?? {})),
        [],
      );
    },
  );

  scenario('A managed release with no batchPartition promotes at once', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet, { replicas: 2 });
    const release = await TestRelease.create(workload, { metadata, batchPartition: undefined });
    await release.phase('Completed');
    assert.ok(release.versions.every(({ status }) => status?.phase !== 'Progressing'));
    await workload.settles({ v2: 2 });
  });

  scenario(
    'After a second template, a managed release leaves the workload to its successor',
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, deployment, FOUR);
      const release = await TestRelease.create(workload, { metadata, batchPartition: 1 });
      await release.batch(1);
      await workload.settles({ v1: 2, v2: 2 });
      const pods = workload.record();
      await workload.change('v3');
      await release.reason('WaitingForRollout');
      await release.delete();
      assert.equal(pods.most('v3'), 0);

      const successor = await TestRelease.create(workload, {
        metadata: { ...metadata, name: release.ref.name },
      });
      await successor.batch(0);
      await workload.settles({ v1: 2, v2: 1, v3: 1 });
      await successor.promote();
      await successor.phase('Completed');
      assert.equal((await workload.read()).spec.strategy?.type, 'RollingUpdate');
      await workload.settles({ v3: 4 });
    },
  );

  scenario('Back at the stable template, a managed release waits for its Rollout', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, FOUR);
    const release = await TestRelease.create(workload, { metadata, batchPartition: 1 });
    await release.batch(1);
    await workload.change('v1');
    assert.equal((await release.reason('WaitingForRollout')).status?.phase, 'Progressing');
    assert.equal(await workload.claimant(), release.ref.uid);
    await workload.settles({ v1: 2, v2: 2 });
    await release.promote();
    await release.phase('Completed');
    await workload.settles({ v1: 4 });
  });

  scenario('Deleting a managed release drops only its claim', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, FOUR);
    const release = await TestRelease.create(workload, { metadata });
    await release.batch(0);
    await release.delete();
    assert.equal(await workload.claimant(), undefined);
    const { spec } = await workload.read();
    assert.deepEqual([spec.paused, spec.strategy?.type], [true, 'Recreate']);
  });

  scenario('Deleting a managed BlueGreen release undoes nothing', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const target = await addAutoscaler(workload);
    const release = await TestRelease.create(workload, { metadata, rollingStyle: 'BlueGreen' });
    await release.batch(0);
    const { spec } = await workload.read();
    await release.delete();
    assert.deepEqual((await workload.read()).spec, spec);
    assert.equal(await target(), workload.name + HPA_SUFFIX);
  });

  scenario("A managed release's canary lives until the release is deleted", async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const release = await TestRelease.create(workload, { metadata, rollingStyle: 'Canary' });
    await release.batch(0);
    await release.editPlan({ batchPartition: null, finalizingPolicy: 'WaitResume' });
    await release.phase('Completed');
    const kept = (await canariesOf(workload)).map(
      (each) => each.metadata.finalizers?.includes(CANARY_FINALIZER) ?? false,
    );
    assert.deepEqual(kept, [false]);
    await workload.settles({ v2: 3 });
  });
}
