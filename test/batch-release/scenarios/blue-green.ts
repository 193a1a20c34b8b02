import assert from 'node:assert/strict';
import { HPA_SUFFIX } from '../../../src/api/batch-release/wire.js';
import type { Deployment } from '../../../src/api/core/apps.js';
import type { Scenario } from '../../support/fixture.js';
import { addAutoscaler, replicaSetsOf, rolling } from '../fixture/deployments.js';
import { deployment } from '../fixture/drivers.js';
import { TestRelease } from '../fixture/release.js';
import { TestWorkload } from '../fixture/workload.js';

const BLUE_GREEN = { rollingStyle: 'BlueGreen', batchPartition: 1 };
const OWN = { strategy: rolling(3, 1), progressDeadlineSeconds: 300 };

async function assertRestored(workload: TestWorkload<Deployment>) {
  const { strategy, progressDeadlineSeconds, minReadySeconds } = (await workload.read()).spec;
  assert.deepEqual(
    { strategy, progressDeadlineSeconds, minReadySeconds },
    { ...OWN, minReadySeconds: undefined },
  );
  assert.deepEqual(await workload.marks(), []);
  const inUse = (await replicaSetsOf(workload)).filter(({ spec }) => spec.replicas);
  assert.deepEqual(
    inUse.flatMap(({ spec }) => spec.minReadySeconds ?? []),
    [],
  );
}

export function blueGreen(scenario: Scenario): void {
  scenario('BlueGreen keeps every old pod with the HPA off, and promotion restores all', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { spec: OWN });
    const target = await addAutoscaler(workload);
    const pods = workload.record();
    const release = await TestRelease.create(workload, BLUE_GREEN);
    await release.batch(1);
    await workload.settles({ v1: 10, v2: 5 });
    assert.equal(await target(), workload.name + HPA_SUFFIX);
    assert.deepEqual([pods.mostLive, pods.removed('v1')], [15, 0]);

    await release.promote();
    await release.completed();
    const { status } = await workload.read();
    assert.deepEqual([status?.replicas, status?.updatedReplicas], [10, 10]);
    await workload.settles({ v2: 10 });
    assert.equal(await target(), workload.name);
    await assertRestored(workload);
    assert.ok(pods.fewestReady >= 9, `only ${pods.fewestReady} pods were ready`);
  });

  scenario(
    'BlueGreen scaled in a batch keeps all the old pods and its share of new ones',
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, deployment, { replicas: 4 });
      const release = await TestRelease.create(workload, BLUE_GREEN);
      await release.batch(1);
      for (const replicas of [8, 2]) {
        await workload.scale(replicas);
        await release.until(
          `to see ${replicas}`,
          ({ status }) => status?.observedWorkloadReplicas === replicas,
        );
        await release.batch(1);
        await workload.settles({ v1: replicas, v2: replicas / 2 });
      }
    },
  );

  scenario('After a second template, BlueGreen waits for a rollback', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 4, spec: OWN });
    const target = await addAutoscaler(workload);
    const pods = workload.record();
    const release = await TestRelease.create(workload, BLUE_GREEN);
    await release.batch(1);
    await workload.change('v3');
    await release.reason('WaitingForRollback');
    await workload.change('v1');
    await release.completed('RolledBack');
    await workload.settles({ v1: 4 });
    assert.equal(await target(), workload.name);
    await assertRestored(workload);
    assert.ok(pods.fewestReady >= 3, `only ${pods.fewestReady} pods were ready`);
  });

  scenario('Deleting a BlueGreen release restores the settings and the HPA, still held', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 4, spec: OWN });
    const target = await addAutoscaler(workload);
    const release = await TestRelease.create(workload, BLUE_GREEN);
    await release.batch(1);
    await release.delete();
    assert.equal(await workload.isHeld(), true);
    assert.equal(await target(), workload.name);
    await assertRestored(workload);
    await workload.patch({ spec: { paused: false } });
    await workload.settles({ v2: 4 });
  });

  scenario('Settings written during a BlueGreen release are the ones restored', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const release = await TestRelease.create(workload, BLUE_GREEN);
    await release.batch(1);
    await workload.patch({ spec: { ...OWN, minReadySeconds: null, paused: true } });
    await workload.until('to surge again', ({ spec }) => spec.minReadySeconds);
    await release.promote();
    await release.completed();
    await assertRestored(workload);
  });

  scenario('The HPA is restored when the Deployment is deleted', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const target = await addAutoscaler(workload);
    const release = await TestRelease.create(workload, BLUE_GREEN);
    await release.batch(1);
    await workload.delete();
    await release.completed('WorkloadGone');
    assert.equal(await target(), workload.name);
  });
}
