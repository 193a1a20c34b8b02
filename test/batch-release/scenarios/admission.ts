import assert from 'node:assert/strict';
import { Annotation, batchReleases } from '../../../src/api/batch-release/wire.js';
import type { Scenario } from '../../support/fixture.js';
import { canariesOf } from '../fixture/deployments.js';
import { deployment, statefulSet } from '../fixture/drivers.js';
import { batchesOf, type ReleaseOptions, TestRelease } from '../fixture/release.js';
import { TestWorkload } from '../fixture/workload.js';

const INVALID: [plan: ReleaseOptions, field: string][] = [
  [{ batches: [] }, 'batches'],
  [{ batches: Array<number>(1001).fill(1) }, 'batches has 1001 entries, and the limit is 1000'],
  [{ batches: ['abc'] }, 'canaryReplicas'],
  [{ batches: ['33.3%'] }, 'canaryReplicas'],
  [{ batches: [-1] }, 'canaryReplicas'],
  [{ batchPartition: -1 }, 'batchPartition'],
  [{ rolloutID: 'not a label' }, 'rolloutID'],
  [{ rollingStyle: 'BlueGreen' }, 'rollingStyle'],
];

const HASHES: [plan: ReleaseOptions, hash: string][] = [
  [{ batches: [1, '50%', '100%'] }, 'a791180ffe3eba516934d032a55563cb191aa24192d2d34893cb03aa3532d00d'],
  [
    {
      enableExtraWorkloadForCanary: true,
      rollingStyle: 'Canary',
      patchPodTemplateMetadata: { labels: { k: 'v' }, annotations: { a: 'x&y' } },
      finalizingPolicy: 'WaitResume',
      failureThreshold: '10%',
      rolloutID: 'r1',
      batches: ['20%'],
    },
    'f6bc81a4b52804fdb832d96e1fae65026641f72d8da15fe57ff4e785a6806521',
  ],
];

export function admission(scenario: Scenario): void {
  scenario('The plan hash is the one that a Rollout computes', async (fixture) => {
    const ref = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'absent' };
    for (const [plan, hash] of HASHES) {
      const release = await TestRelease.create({ fixture, ref }, plan);
      assert.equal((await release.phase('Preparing')).status?.observedReleasePlanHash, hash);
    }
  });

  scenario('An invalid plan names its field, writes no workload, and can be deleted', async (fixture) => {
    const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 1 });
    const { metadata, spec } = await workload.holdAndChange('v2');
    for (const [plan, field] of INVALID) {
      const release = await TestRelease.create(workload, plan);
      assert.match((await release.reason('InvalidPlan')).status?.message ?? '', new RegExp(field));
      assert.deepEqual(await workload.marks(), []);
      await release.delete();
    }
    const after = await workload.read();
    assert.deepEqual([after.metadata.generation, after.spec], [metadata.generation, spec]);
  });

  scenario('A plan runs once corrected, and "1" and "50 %" need no correction', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet, { replicas: 4 });
    const release = await TestRelease.create(workload, { batches: ['abc'], batchPartition: 1 });
    await release.reason('InvalidPlan');
    await release.editPlan({ batches: batchesOf(['1', '50 %']) });
    await release.batch(1);
    await workload.settles({ v1: 2, v2: 2 });
  });

  scenario('An unsupported kind is refused with a Warning, and can be deleted', async (fixture) => {
    const release = await TestRelease.create({
      fixture,
      ref: { apiVersion: 'batch/v1', kind: 'Job', name: 'job' },
    });
    await release.reason('UnsupportedWorkload');
    assert.equal((await release.event('UnsupportedWorkload')).type, 'Warning');
    await release.delete();
  });

  scenario('A StatefulSet on OnDelete is refused until its strategy changes', async (fixture) => {
    const spec = { updateStrategy: { type: 'OnDelete' } };
    const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 2, spec });
    await workload.change('v2');
    const release = await TestRelease.create(workload);
    await release.reason('UnsupportedStrategy');
    assert.deepEqual(await workload.marks(), []);
    await workload.patch({
      spec: { updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 2 } } },
    });
    await release.batch(0);
  });

  scenario(
    'Another target or style is refused after the claim, which deletion still undoes',
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
      const release = await TestRelease.create(workload);
      await release.batch(0);
      await release.editPlan({ rollingStyle: 'Canary' });
      await release.reason('InvalidPlan');
      await release.patch({ spec: { workloadRef: { name: 'other' }, releasePlan: { rollingStyle: null } } });
      await release.reason('InvalidPlan');
      await release.delete();
      assert.deepEqual(await workload.marks(), []);
      assert.equal((await workload.read()).spec.strategy?.type, 'RollingUpdate');
    },
  );

  scenario('A v1alpha1 manifest runs like its v1beta1 twin', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const { namespace } = fixture;
    const created = await fixture.kube.create(
      { ...batchReleases, apiVersion: 'rollouts.kruise.io/v1alpha1' },
      {
        metadata: { namespace, name: workload.name, annotations: { [Annotation.rollingStyle]: 'canary' } },
        spec: {
          targetReference: { workloadRef: workload.ref },
          releasePlan: { batches: batchesOf([1]), batchPartition: 0 },
        },
      },
    );
    const release = await TestRelease.named(fixture, created.metadata.name);
    await release.batch(0);
    assert.equal((await canariesOf(workload)).length, 1);
    await release.promote();
    await release.completed();
    await workload.settles({ v2: 2 });
  });
}
