import assert from 'node:assert/strict';
import { Annotation, batchReleases, Label, RELEASE_FINALIZER } from '../../../src/api/batch-release/wire.js';
import { type Deployment, replicaSets } from '../../../src/api/core/apps.js';
import type { ObjectMeta } from '../../../src/api/core/meta.js';
import type { Scenario } from '../../support/fixture.js';
import { replicaSetsOf, rolling } from '../fixture/deployments.js';
import { deployment, statefulSet } from '../fixture/drivers.js';
import { TestRelease } from '../fixture/release.js';
import { ownedByRollout } from '../fixture/rollout.js';
import { templateOf } from '../fixture/template.js';
import { TestWorkload, type Workload } from '../fixture/workload.js';

const PLAN_HASH = 'a791180ffe3eba516934d032a55563cb191aa24192d2d34893cb03aa3532d00d';

/** Makes the release as upstream leaves it while it verifies batch 0, and claims the workload for it. */
async function leftByUpstream<T extends Workload>(
  workload: TestWorkload<T>,
  revisions: { stableRevision?: string; updateRevision?: string },
  metadata: Partial<ObjectMeta> = {},
) {
  const { fixture, driver, name } = workload;
  const release = await TestRelease.create(workload, {
    batches: [1, '50%', '100%'],
    metadata: { ...metadata, finalizers: [RELEASE_FINALIZER] },
  });
  await fixture.kube.setStatus(batchReleases, await release.read(), {
    ...revisions,
    phase: 'Progressing',
    canaryStatus: { currentBatch: 0, batchState: 'Verifying', updatedReplicas: 1 },
    observedGeneration: 1,
    observedWorkloadReplicas: 4,
    observedReleasePlanHash: PLAN_HASH,
  });
  const { apiVersion, kind } = batchReleases;
  const { name: releaseName, uid } = release.ref;
  const claim = { apiVersion, kind, name: releaseName, uid, controller: true, blockOwnerDeletion: true };
  const annotations = { [Annotation.claim]: JSON.stringify(claim) };
  await fixture.patch<Workload>(driver.resource, name, { metadata: { annotations } });
  return release;
}

/** Moves one pod as upstream's own Deployment controller would. Its saved strategy lacks `maxSurge`. */
async function partitionByUpstream(workload: TestWorkload<Deployment>) {
  const { fixture, name } = workload;
  const [stable] = await replicaSetsOf(workload);
  const stableRevision = stable!.metadata.labels!['pod-template-hash']!;
  const saved = { rollingStyle: 'Partition', rollingUpdate: { maxUnavailable: 0 }, partition: 1 };
  await workload.patch({
    metadata: {
      labels: { [Label.controlled]: 'true', [Label.stableRevision]: stableRevision },
      annotations: { [Annotation.deploymentStrategy]: JSON.stringify(saved) },
    },
    spec: { strategy: { type: 'Recreate', rollingUpdate: null } },
  });
  // Until the built-in controller has seen that, it would resize the ReplicaSets itself.
  await workload.settles({ v1: 4 });
  const labels = { app: name, 'pod-template-hash': 'upstream' };
  const template = templateOf(name, 'v2');
  await fixture.kube.create(replicaSets, {
    metadata: {
      namespace: fixture.namespace,
      name: `${name}-upstream`,
      labels,
      annotations: { 'deployment.kubernetes.io/revision': '2' },
      ownerReferences: stable!.metadata.ownerReferences,
    },
    spec: {
      replicas: 1,
      selector: { matchLabels: labels },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
  });
  await workload.until('to see the new pod', ({ status }) => status?.replicas === 5);
  await fixture.patch(replicaSets, stable!.metadata.name, { spec: { replicas: 3 } });
  // Upstream's hash of a template is not the ReplicaSet's.
  return { stableRevision, updateRevision: '5f6d7c8b9' };
}

export function takeOver(scenario: Scenario): void {
  scenario(
    'Releases that upstream left in a batch go on from there, and no pod is replaced twice',
    async (fixture) => {
      const ordered = async () => {
        const workload = await TestWorkload.pending(fixture, statefulSet, { replicas: 4 });
        await workload.patch({ spec: { updateStrategy: { rollingUpdate: { partition: 3 } } } });
        await workload.settles({ v1: 3, v2: 1 });
        const { currentRevision: stableRevision, updateRevision } = (await workload.read()).status!;
        return { workload, release: await leftByUpstream(workload, { stableRevision, updateRevision }) };
      };
      const partitioned = async (metadata?: Partial<ObjectMeta>) => {
        const workload = await TestWorkload.pending(fixture, deployment, { replicas: 4 });
        const revisions = await partitionByUpstream(workload);
        await workload.settles({ v1: 3, v2: 1 });
        return { workload, release: await leftByUpstream(workload, revisions, metadata) };
      };
      const cases = await Promise.all([ordered(), partitioned(), partitioned(ownedByRollout())]);
      const recorded = cases.map((each) => ({ ...each, pods: each.workload.record() }));
      await fixture.startOperator({ args: ['--kinds', 'BatchRelease'] });

      await Promise.all(
        recorded.map(async ({ workload, release, pods }) => {
          await release.batch(0);
          await release.allow(1);
          await release.batch(1);
          await workload.settles({ v1: 2, v2: 2 });
          await release.promote();
          await release.phase('Completed');
          await workload.settles({ v2: 4 });
          assert.deepEqual(await workload.marks(), []);
          assert.equal(pods.removed('v2'), 0);
          assert.ok(release.versions.every(({ status }) => status?.phase !== 'Preparing'));
        }),
      );
      // A missing maxSurge gets its default, and leaves maxUnavailable alone.
      assert.deepEqual((await cases[1].workload.read()).spec.strategy, rolling('25%', 0));
      assert.equal(recorded[1]?.pods.fewestReady, 4);
    },
  );
}
