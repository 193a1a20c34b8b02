import assert from 'node:assert/strict';
import { Annotation, Label } from '../../../src/api/batch-release/wire.js';
import { passes } from '../../support/eventually.js';
import type { Scenario } from '../../support/fixture.js';
import { replicaSetsOf, rolling } from '../fixture/deployments.js';
import { deployment } from '../fixture/drivers.js';
import { batchesOf, TestRelease } from '../fixture/release.js';
import { TestWorkload } from '../fixture/workload.js';

export function partition(scenario: Scenario): void {
  scenario('A release made first holds the Deployment, and waits for its new template', async (fixture) => {
    const workload = await TestWorkload.create(fixture, deployment);
    const pods = workload.record();
    const release = await TestRelease.create(workload);
    assert.equal((await release.reason('WaitingForNewRevision')).status?.phase, 'Preparing');
    const { spec } = await workload.read();
    assert.deepEqual([spec.paused, spec.strategy?.type], [true, 'RollingUpdate']);
    await workload.change('v2');
    await release.batch(0);
    await workload.settles({ v1: 8, v2: 2 });
    assert.equal(pods.most('v2'), 2);
  });

  scenario(
    'Partition style keeps to surge 1 and unavailable 0, and replaces no pod twice',
    async (fixture) => {
      const strategy = rolling(1, 0);
      const workload = await TestWorkload.pending(fixture, deployment, { spec: { strategy } });
      const stableHash = workload.pods()[0]?.metadata.labels?.['pod-template-hash'];
      const pods = workload.record();
      const release = await TestRelease.create(workload, { finalizingPolicy: 'WaitResume' });
      const { status } = await release.batch(0);
      await workload.settles({ v1: 8, v2: 2 });
      const { metadata, spec } = await workload.read();
      assert.deepEqual(spec.strategy, { type: 'Recreate' });
      assert.equal(metadata.labels?.[Label.controlled], 'true');
      assert.equal(metadata.labels[Label.stableRevision], stableHash);
      assert.equal(status?.stableRevision, stableHash);
      assert.equal(status?.updateRevision, workload.pods('v2')[0]?.metadata.labels?.['pod-template-hash']);
      assert.equal(
        metadata.annotations?.[Annotation.deploymentStrategy],
        '{"rollingStyle":"Partition","rollingUpdate":{"maxUnavailable":0,"maxSurge":1},"partition":"20%"}',
      );
      await workload.until(
        'to show its extra status',
        ({ metadata: { annotations } }) =>
          annotations?.[Annotation.deploymentExtraStatus] ===
          '{"updatedReadyReplicas":2,"expectedUpdatedReplicas":2}',
      );

      await release.allow(2);
      await release.batch(2);
      await release.promote();
      await release.completed();
      await workload.settles({ v2: 10 });
      assert.deepEqual([pods.mostLive, pods.fewestReady, pods.removed('v2')], [11, 10, 0]);
      assert.deepEqual((await workload.read()).spec.strategy, strategy);
      assert.deepEqual(await workload.marks(), []);
      assert.equal(await workload.isHeld(), false);
      assert.equal((await replicaSetsOf(workload)).length, 2);
    },
  );

  scenario('At surge 0, batches of 20%, 5 and 95% have 2, 5 and 9 new pods', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { spec: { strategy: rolling(0, 1) } });
    const pods = workload.record();
    const release = await TestRelease.create(workload, { batches: ['20%', 5, '95%'] });
    for (const [index, size] of [2, 5, 9].entries()) {
      await release.allow(index);
      await release.batch(index);
      await workload.settles({ v1: 10 - size, v2: size });
      assert.equal(pods.most('v2'), size);
    }
    assert.ok(pods.fewestReady >= 9, `only ${pods.fewestReady} pods were ready`);
    // The new ReplicaSet needs its first pod before the old one may shrink.
    const excess = pods.moments.filter(({ live: { v1 = 0, v2 = 0 } }) => v1 + v2 > (v2 === 1 ? 11 : 10));
    assert.deepEqual(excess, []);
  });

  scenario('A plan that shrinks takes no pod from the new ReplicaSet', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 4 });
    const release = await TestRelease.create(workload, { batchPartition: 1 });
    await release.batch(1);
    const pods = workload.record();
    await release.editPlan({ batches: batchesOf(['10%']) });
    await release.batch(0);
    await workload.settles({ v1: 2, v2: 2 });
    assert.equal(pods.removed('v2'), 0);
  });

  scenario('A Deployment scaled again and again keeps the share of its batch', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment);
    const release = await TestRelease.create(workload, { batchPartition: 1 });
    await release.batch(1);
    for (const replicas of [20, 4, 10, 0, 4]) {
      await workload.scale(replicas);
      await release.until(
        `to see ${replicas}`,
        ({ status }) => status?.observedWorkloadReplicas === replicas,
      );
      await release.batch(1);
      await workload.settles({ v1: replicas / 2, v2: replicas / 2 });
    }
  });

  scenario(
    'The hold returns after another tool restores RollingUpdate, whose values stay',
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, deployment, { replicas: 5 });
      const release = await TestRelease.create(workload);
      await release.batch(0);
      await workload.patch({ spec: { strategy: rolling(2, 0) } }, 'other-tool');
      await workload.until(
        'to be held again',
        ({ spec }) => spec.strategy?.type === 'Recreate' && spec.paused,
      );
      await workload.settles({ v1: 4, v2: 1 });
      await release.promote();
      await release.completed();
      assert.deepEqual(await workload.marks(), []);
      assert.deepEqual((await workload.read()).spec.strategy, rolling(2, 0));
      await workload.settles({ v2: 5 });
    },
  );

  scenario('A Deployment of one pod is released without a gap', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 1 });
    const pods = workload.record();
    await (await TestRelease.create(workload, { batchPartition: undefined })).completed();
    await workload.settles({ v2: 1 });
    assert.deepEqual([pods.mostLive, pods.fewestReady, pods.removed('v2')], [2, 1, 0]);
  });

  scenario('A batch of 0 is ready at once, and moves no pod', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const pods = workload.record();
    const release = await TestRelease.create(workload, { batches: [0, 1] });
    await release.batch(0);
    await workload.settles({ v1: 2 });
    assert.equal(pods.most('v2'), 0);
    await release.allow(1);
    await release.batch(1);
    await passes('one new pod', () => assert.equal(workload.pods('v2').length, 1));
  });
}
