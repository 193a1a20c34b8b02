import assert from 'node:assert/strict';
import { Annotation, Label } from '../../../src/api/batch-release/wire.js';
import type { Scenario } from '../../support/fixture.js';
import { daemonSet, deployment, statefulSet } from '../fixture/drivers.js';
import { TestRelease } from '../fixture/release.js';
import { broken, countByVersion } from '../fixture/template.js';
import { type Driver, TestWorkload, type Workload } from '../fixture/workload.js';

const PARTITIONED: Driver[] = [deployment, statefulSet, daemonSet];
const FOUR = { replicas: 4 };

export function revisions(scenario: Scenario): void {
  for (const driver of PARTITIONED) {
    const { kind } = driver.resource;

    scenario(`A second template starts a ${kind} again from batch 0`, async (fixture) => {
      const workload = await TestWorkload.pending(fixture, driver, FOUR);
      const release = await TestRelease.create(workload, { batchPartition: 1 });
      const first = (await release.batch(1)).status;
      await workload.change('v3');
      await release.until('to see v3', ({ status }) => status?.updateRevision !== first?.updateRevision);
      const { status } = await release.batch(1);
      assert.equal(status?.stableRevision, first?.stableRevision);
      const restart = release.versions.find((each) => each.status?.updateRevision === status?.updateRevision);
      assert.equal(restart?.status?.canaryStatus?.currentBatch, 0);
      // The abandoned version goes before any more of the stable one.
      await workload.settles({ v1: 2, v3: 2 });
    });

    scenario(`A ${kind} stuck on a broken template goes on with its fix`, async (fixture) => {
      const workload = await TestWorkload.create(fixture, driver, FOUR);
      await workload.holdAndChange(broken('v2'));
      const pods = workload.record();
      const release = await TestRelease.create(workload);
      await release.until('to see the pod', ({ status }) => status?.canaryStatus?.updatedReplicas === 1);
      await workload.change('v3');
      await release.batch(0);
      await workload.settles({ v1: 3, v3: 1 });
      assert.ok(pods.fewestReady >= 3, `only ${pods.fewestReady} pods were ready`);
    });
  }

  const styles = [
    ...PARTITIONED.map((driver) => [driver, 'Partition'] as const),
    [deployment, 'Canary'] as const,
  ];
  for (const [driver, rollingStyle] of styles) {
    const title = `The stable template rolls a ${driver.resource.kind} back, in ${rollingStyle} style`;
    scenario(title, async (fixture) => {
      const workload = await TestWorkload.pending<Workload>(fixture, driver, FOUR);
      const pods = workload.record();
      const release = await TestRelease.create(workload, { rollingStyle, batchPartition: 1 });
      await release.batch(1);
      await workload.change('v1');
      await release.completed('RolledBack');
      await workload.settles({ v1: 4 });
      assert.deepEqual(await workload.marks(), []);
      assert.equal(await workload.isHeld(), false);
      assert.ok(pods.fewestReady >= 3, `only ${pods.fewestReady} pods were ready`);
    });

    scenario(
      `A fully updated ${driver.resource.kind} can still roll back, in ${rollingStyle} style`,
      async (fixture) => {
        const workload = await TestWorkload.pending<Workload>(fixture, driver, { replicas: 2 });
        const release = await TestRelease.create(workload, { rollingStyle, batches: ['100%'] });
        await release.batch(0);
        await workload.change('v1');
        await release.completed('RolledBack');
        await workload.settles({ v1: 2 });
      },
    );
  }

  scenario('A StatefulSet rolls back in batches, sparing the pods that never left', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet);
    const metadata = { annotations: { [Annotation.rollbackInBatch]: 'true' } };
    const release = await TestRelease.create(workload, {
      batches: ['40%', '50%'],
      rolloutID: 'r1',
      metadata,
    });
    await release.batch(0);
    await workload.settles({ v1: 6, v2: 4 });
    const pods = workload.record();
    await workload.holdAndChange('v1');
    await release.until('to spare 6', ({ status }) => status?.canaryStatus?.noNeedUpdateReplicas === 6);
    await release.allow(1);
    await release.batch(1);
    await workload.settles({ v1: 8, v2: 2 });
    const spared = workload.pods().filter((pod) => pod.metadata.labels?.[Label.noNeedUpdate] === 'r1');
    assert.deepEqual(countByVersion(spared), { v1: 6 });
    await release.promote();
    await release.phase('Completed');
    await workload.settles({ v1: 10 });
    assert.equal(pods.removed('v1'), 0);
  });
}
