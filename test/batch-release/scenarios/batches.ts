import assert from 'node:assert/strict';
import { RELEASE_FINALIZER } from '../../../src/api/batch-release/wire.js';
import type { StatefulSet } from '../../../src/api/core/apps.js';
import type { Scenario } from '../../support/fixture.js';
import { statefulSet } from '../fixture/drivers.js';
import { batchesOf, TestRelease } from '../fixture/release.js';
import { ownedByRollout } from '../fixture/rollout.js';
import { TestWorkload } from '../fixture/workload.js';

async function partitionOf(workload: TestWorkload<StatefulSet>) {
  return (await workload.read()).spec.updateStrategy?.rollingUpdate?.partition;
}

/** The batches that its status has named, in order. */
function batchesSeen({ versions }: TestRelease) {
  const running = versions.filter(({ status }) => status?.phase === 'Progressing');
  return [...new Set(running.map(({ status }) => status?.canaryStatus?.currentBatch))];
}

export function batches(scenario: Scenario): void {
  scenario('A StatefulSet rests at each allowed batch, and ends only when promoted', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet);
    const pods = workload.record();
    const release = await TestRelease.create(workload);
    const { metadata, status } = await release.batch(0);
    assert.deepEqual(metadata.finalizers, [RELEASE_FINALIZER]);
    assert.equal(await workload.claimant(), release.ref.uid);
    assert.equal(await partitionOf(workload), 32767);
    assert.equal(status?.canaryStatus?.updatedReplicas, 2);
    assert.equal(status.canaryStatus.updatedReadyReplicas, 2);
    const { currentRevision, updateRevision } = (await workload.read()).status!;
    assert.deepEqual([status.stableRevision, status.updateRevision], [currentRevision, updateRevision]);
    await workload.settles({ v1: 8, v2: 2 });

    await release.allow(1);
    await release.batch(1);
    await workload.settles({ v1: 5, v2: 5 });
    await release.allow(2);
    await release.batch(2);
    await workload.settles({ v2: 10 });
    assert.equal((await release.reason('WaitingForApproval')).status?.phase, 'Progressing');
    assert.equal(await workload.claimant(), release.ref.uid);

    await release.promote();
    await release.completed();
    assert.deepEqual(await workload.marks(), []);
    assert.equal(await workload.isHeld(), false);
    assert.equal(pods.removed('v2'), 0);
  });

  scenario('With no batchPartition, every batch runs in turn and the release completes', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet);
    const pods = workload.record();
    const release = await TestRelease.create(workload, { batchPartition: undefined });
    await release.completed();
    assert.equal((await workload.read()).status?.updatedReplicas, 10);
    await workload.settles({ v2: 10 });
    assert.deepEqual(batchesSeen(release), [0, 1, 2]);
    for (const size of [2, 5]) {
      const next = pods.moments.find(({ live }) => (live.v1 ?? 0) < 10 - size);
      assert.equal(next?.ready.v2, size);
    }
  });

  for (const [who, metadata, seen] of [
    ['standalone release passes through batch 1', {}, [0, 1, 2]],
    ['managed release jumps', ownedByRollout(), [0, 2]],
  ] as const) {
    scenario(`Allowed two batches more, a ${who}; allowed 9, it rests at the last`, async (fixture) => {
      const workload = await TestWorkload.pending(fixture, statefulSet, { replicas: 3 });
      const release = await TestRelease.create(workload, { batches: [1, 2, 3], metadata });
      await release.batch(0);
      await release.allow(2);
      await release.batch(2);
      assert.deepEqual(batchesSeen(release), seen);
      const before = release.versions.length;
      await release.allow(9);
      await release.batch(2);
      assert.ok(release.versions.slice(before).every(({ status }) => status?.phase === 'Progressing'));
      await workload.settles({ v2: 3 });
    });
  }

  scenario('A StatefulSet that is already rolling is held where it is, with a warning', async (fixture) => {
    const spec = { podManagementPolicy: 'OrderedReady' };
    const workload = await TestWorkload.create(fixture, statefulSet, { spec });
    // Its controller stops at the fourth pod for as long as a lower one is unready.
    await workload.holdAndChange('v2');
    await workload.patch({ spec: { updateStrategy: { rollingUpdate: { partition: 6 } } } });
    await workload.settles({ v1: 6, v2: 4 });
    const blocker = workload.pods().find(({ metadata }) => metadata.name.endsWith('-0'))!;
    await workload.makeUnready(blocker);
    await workload.patch({ spec: { updateStrategy: { rollingUpdate: { partition: 0 } } } });

    const pods = workload.record();
    const release = await TestRelease.create(workload);
    assert.equal((await release.event('HeldLate')).type, 'Warning');
    await workload.setReady(blocker, true);
    await release.batch(0);
    await workload.settles({ v1: 6, v2: 4 });
    assert.equal(pods.removed('v1') + pods.removed('v2'), 0);
    await release.allow(1);
    await release.batch(1);
    await workload.settles({ v1: 5, v2: 5 });
  });

  scenario('A plan that shrinks lowers the batch, and reverts no pod', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet);
    const release = await TestRelease.create(workload, { batchPartition: 1 });
    await release.batch(1);
    const pods = workload.record();
    await release.editPlan({ batches: batchesOf(['10%']) });
    await release.batch(0);
    assert.equal(await partitionOf(workload), 32767);
    await workload.settles({ v1: 5, v2: 5 });
    assert.equal(pods.removed('v2'), 0);
  });

  scenario('A StatefulSet scaled in a batch gets the share of its new size', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet, { replicas: 6 });
    const release = await TestRelease.create(workload, { batchPartition: 1 });
    await release.batch(1);
    await workload.scale(2);
    await workload.settles({ v1: 1, v2: 1 });
    await release.until('to see 2 replicas', ({ status }) => status?.observedWorkloadReplicas === 2);
    await release.batch(1);
  });

  scenario('Scaling is seen even when every pod is updated', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet, { replicas: 2 });
    const release = await TestRelease.create(workload, { batches: ['100%'] });
    await release.batch(0);
    await workload.scale(3);
    await release.until('to see 3 replicas', ({ status }) => status?.observedWorkloadReplicas === 3);
    await release.until('to count 3', ({ status }) => status?.canaryStatus?.updatedReadyReplicas === 3);
  });
}
