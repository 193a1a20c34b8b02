import assert from 'node:assert/strict';
import { CANARY_FINALIZER } from '../../../src/api/batch-release/wire.js';
import { controllerOf } from '../../../src/api/core/meta.js';
import { passes } from '../../support/eventually.js';
import type { Scenario } from '../../support/fixture.js';
import { canariesOf } from '../fixture/deployments.js';
import { deployment } from '../fixture/drivers.js';
import { recordPods } from '../fixture/recording.js';
import { TestRelease } from '../fixture/release.js';
import { versionOf } from '../fixture/template.js';
import { TestWorkload } from '../fixture/workload.js';

const CANARY = { rollingStyle: 'Canary' };

export function canary(scenario: Scenario): void {
  scenario('A canary runs beside the stable pods, and goes only after they have rolled', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment);
    const pods = workload.record();
    const release = await TestRelease.create(workload, {
      ...CANARY,
      finalizingPolicy: 'WaitResume',
      patchPodTemplateMetadata: { labels: { track: 'canary' } },
    });
    await release.batch(0);
    await workload.settles({ v1: 10, v2: 2 });
    assert.deepEqual(
      workload.pods('v2').map(({ metadata }) => metadata.labels?.track),
      ['canary', 'canary'],
    );
    const [only, ...others] = await canariesOf(workload);
    assert.deepEqual(others, []);
    assert.deepEqual(only?.metadata.finalizers, [CANARY_FINALIZER]);
    assert.equal(controllerOf(only)?.uid, release.ref.uid);
    assert.equal(pods.removed('v1'), 0);

    const beside = recordPods(fixture, workload.name, ({ metadata }) => metadata.labels?.track === 'canary');
    await release.promote();
    await release.completed();
    // With these two, there are ten new pods before the Deployment has all of its own.
    await passes("the canary's pods to go", () => assert.equal(beside.removed('v2'), 2));
    await workload.settles({ v2: 10 });
    assert.deepEqual(await canariesOf(workload), []);
    assert.deepEqual(await workload.marks(), []);
    const shrunkAt = beside.moments.findIndex(({ live }) => live.v2 !== 2) - beside.moments.length;
    assert.equal(pods.moments.at(shrunkAt)?.live.v1, undefined);
  });

  scenario('A second template replaces the canary, from batch 0', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 4 });
    const release = await TestRelease.create(workload, { ...CANARY, batchPartition: 1 });
    const before = await release.batch(1);
    const pods = workload.record();
    await workload.change('v3');
    await release.until(
      'to see v3',
      ({ status }) => status?.updateRevision !== before.status?.updateRevision,
    );
    await release.batch(1);
    await workload.settles({ v1: 4, v3: 2 });
    await passes('one canary', async () => {
      const versions = (await canariesOf(workload)).map(({ spec }) => versionOf(spec.template));
      assert.deepEqual(versions, ['v3']);
    });
    assert.equal(pods.moments.find(({ live }) => live.v3 === 2)?.ready.v3, 1);
    assert.equal(pods.removed('v1'), 0);
  });

  scenario('A canary follows the size of its Deployment', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 4 });
    const release = await TestRelease.create(workload, {
      enableExtraWorkloadForCanary: true,
      batches: ['50%'],
    });
    await release.batch(0);
    for (const replicas of [6, 2]) {
      await workload.scale(replicas);
      await workload.settles({ v1: replicas, v2: replicas / 2 });
    }
  });

  scenario('A canary whose template something else has altered is kept', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const release = await TestRelease.create(workload, { ...CANARY, batches: [1, 2] });
    await release.batch(0);
    const { name, uid } = (await canariesOf(workload))[0]!.metadata;
    const template = { metadata: { annotations: { injected: 'true' } } };
    await fixture.patch(deployment.resource, name, { spec: { template } });
    await release.allow(1);
    await release.batch(1);
    assert.deepEqual(
      (await canariesOf(workload)).map(({ metadata }) => metadata.uid),
      [uid],
    );
  });

  scenario('A canary that someone deletes is made again', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const release = await TestRelease.create(workload, CANARY);
    await release.batch(0);
    const [first] = await canariesOf(workload);
    await fixture.kube.delete(deployment.resource, { ...first!.metadata });
    await passes('a new canary', async () => {
      const isNew = (await canariesOf(workload)).map(({ metadata }) => metadata.uid !== first?.metadata.uid);
      assert.deepEqual(isNew, [true]);
    });
    await workload.settles({ v1: 2, v2: 1 });
    await release.batch(0);
  });

  scenario('Deleting a release deletes its canary, and keeps the hold', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const release = await TestRelease.create(workload, CANARY);
    await release.batch(0);
    await release.delete();
    await workload.settles({ v1: 2 });
    assert.deepEqual(await canariesOf(workload), []);
    assert.deepEqual(await workload.marks(), []);
    assert.equal(await workload.isHeld(), true);
  });

  scenario('The canary goes with its Deployment', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const release = await TestRelease.create(workload, CANARY);
    await release.batch(0);
    await workload.delete();
    await release.completed('WorkloadGone');
    await workload.has({});
    assert.deepEqual(await canariesOf(workload), []);
  });
}
