import assert from 'node:assert/strict';
import { Annotation, Label } from '../../../src/api/batch-release/wire.js';
import { passes } from '../../support/eventually.js';
import type { Scenario } from '../../support/fixture.js';
import { TestRelease } from '../fixture/release.js';
import { TestWorkload } from '../fixture/workload.js';
import {
  advancedDaemonSetV1beta1,
  advancedStatefulSet,
  cloneSet,
  KINDS,
  type KruiseDriver,
  MAX_UNAVAILABLE,
  partitionOf,
  unorderedStatefulSet,
} from './drivers.js';

export function releaseScenarios(scenario: Scenario): void {
  for (const driver of KINDS) {
    scenario(
      `${driver.title}: 2, 5 and 10 pods update, and promotion leaves no claim or hold`,
      async (fixture) => {
        const workload = await TestWorkload.pending(fixture, driver, { replicas: 10 });
        const recording = workload.record();
        const release = await TestRelease.create(workload, { rolloutID: 'r1' });
        for (const [index, updated] of [2, 5, 10].entries()) {
          await release.allow(index);
          const { status } = await release.batch(index);
          assert.equal(status?.canaryStatus?.updatedReadyReplicas, updated);
          await workload.settles({ v1: 10 - updated, v2: updated });
          assert.equal(recording.most('v2'), updated);
          assert.equal(await workload.claimant(), release.ref.uid);
        }
        await release.promote();
        const { status } = await release.completed();

        assert.deepEqual(await workload.marks(), []);
        assert.equal(await workload.isHeld(), false);
        assert.equal(recording.removed('v2'), 0);
        assert.ok(recording.fewestReady >= 10 - MAX_UNAVAILABLE, `only ${recording.fewestReady} were ready`);
        await passes('the pods to have their batches', () => {
          const batches = workload.pods().map(({ metadata }) => metadata.labels?.[Label.batchId]);
          assert.equal(batches.sort().join(''), '1122233333');
        });
        assert.equal(
          status?.updateRevision,
          workload.pods()[0]?.metadata.labels?.['controller-revision-hash'],
        );
      },
    );

    scenario(
      `${driver.title}: a release holds first, and a new template then reaches one batch`,
      async (fixture) => {
        const workload = await TestWorkload.create(fixture, driver, { replicas: 4 });
        const recording = workload.record();
        const release = await TestRelease.create(workload);
        await release.reason('WaitingForNewRevision');
        assert.equal(await workload.isHeld(), true);

        await workload.change('v2');
        await release.batch(0);
        await workload.settles({ v1: 3, v2: 1 });
        assert.equal(recording.removed('v1'), 1);
      },
    );
  }

  const references: [KruiseDriver, string][] = [
    [advancedStatefulSet, 'v1alpha1'],
    [advancedDaemonSetV1beta1, 'v1alpha1'],
    [advancedDaemonSetV1beta1, 'v1beta1'],
  ];
  for (const [driver, version] of references) {
    scenario(`${driver.title}: a ${version} reference runs to the end unaided`, async (fixture) => {
      const workload = await TestWorkload.pending(fixture, driver, { replicas: 2 });
      const ref = { ...workload.ref, apiVersion: `apps.kruise.io/${version}` };
      const release = await TestRelease.create(
        { fixture, ref },
        { batches: [1, 2], batchPartition: undefined },
      );
      const { status } = await release.completed();
      assert.equal(status?.canaryStatus?.updatedReadyReplicas, 2);
      await workload.settles({ v2: 2 });
      assert.deepEqual(await workload.marks(), []);
    });
  }

  const rollbacks: [KruiseDriver, number][] = [
    [cloneSet, 2],
    [unorderedStatefulSet, 2],
    [advancedStatefulSet, 8],
  ];
  for (const [driver, partition] of rollbacks) {
    scenario(
      `${driver.title}: a rollback in batches counts only the pods that must return`,
      async (fixture) => {
        const workload = await TestWorkload.pending(fixture, driver);
        const release = await TestRelease.create(workload, {
          batches: ['20%', '40%', '100%'],
          batchPartition: 1,
          rolloutID: 'r1',
          metadata: { annotations: { [Annotation.rollbackInBatch]: 'true' } },
        });
        await release.batch(1);
        await workload.settles({ v1: 6, v2: 4 });

        const recording = workload.record();
        // Under its present partition, an ordered StatefulSet would take all four back by itself.
        await (driver === advancedStatefulSet ? workload.holdAndChange('v1') : workload.change('v1'));
        await release.until('to have rolled batch 1 back', ({ status }) => {
          const { noNeedUpdateReplicas, currentBatch, batchState } = status?.canaryStatus ?? {};
          return noNeedUpdateReplicas === 6 && currentBatch === 1 && batchState === 'Ready';
        });
        await workload.settles({ v1: 8, v2: 2 });
        assert.equal(partitionOf(await workload.read()), partition);
        assert.equal(
          workload.pods().filter(({ metadata }) => metadata.labels?.[Label.noNeedUpdate] === 'r1').length,
          6,
        );

        await release.promote();
        await workload.settles({ v1: 10 });
        assert.equal(recording.removed('v1'), 0);
      },
    );
  }
}
