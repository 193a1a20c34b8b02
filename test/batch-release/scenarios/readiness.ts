import assert from 'node:assert/strict';
import { Label } from '../../../src/api/batch-release/wire.js';
import { refOf } from '../../../src/api/core/meta.js';
import { pods as podResource } from '../../../src/api/core/objects.js';
import { passes } from '../../support/eventually.js';
import type { Scenario } from '../../support/fixture.js';
import { deployment, statefulSet } from '../fixture/drivers.js';
import { TestRelease } from '../fixture/release.js';
import { broken } from '../fixture/template.js';
import { type Driver, TestWorkload } from '../fixture/workload.js';

const KINDS: Driver[] = [deployment, statefulSet];

function labelled(workload: TestWorkload, id: string, expected: string[]) {
  return passes(`the pods of ${id} to have their batches`, () => {
    const labels = workload.pods('v2').map(({ metadata }) => metadata.labels ?? {});
    const batches = labels.filter((each) => each[Label.rolloutId] === id).map((each) => each[Label.batchId]);
    assert.deepEqual(batches.sort(), expected);
  });
}

export function readiness(scenario: Scenario): void {
  for (const driver of KINDS) {
    const { kind } = driver.resource;

    scenario(
      `An unready pod of a ${kind} is named, and fails its batch unless tolerated`,
      async (fixture) => {
        const workload = await TestWorkload.pending(fixture, driver);
        const release = await TestRelease.create(workload, { batches: ['50%'] });
        assert.ok((await release.batch(0)).status?.canaryStatus?.batchReadyTime);
        await workload.settles({ v1: 5, v2: 5 });
        const [first, second] = workload.pods('v2');
        await workload.makeUnready(first!);
        const { status } = await release.batch(0, 'Verifying');
        assert.equal(status?.canaryStatus?.batchReadyTime, undefined);
        await release.until('to name the pod', (each) =>
          each.status?.message?.includes(first!.metadata.name),
        );

        await release.editPlan({ failureThreshold: '20%' });
        assert.equal((await release.batch(0)).status?.canaryStatus?.updatedReadyReplicas, 4);
        await workload.setReady(second!, false);
        await release.batch(0, 'Verifying');
        await workload.setReady(second!, true);
        assert.ok((await release.batch(0)).status?.canaryStatus?.batchReadyTime);
      },
    );

    scenario(`No threshold passes a batch of a ${kind} in which no pod is ready`, async (fixture) => {
      const workload = await TestWorkload.create(fixture, driver, { replicas: 2 });
      await workload.holdAndChange(broken('v2'));
      const options = { batches: [1, 2], batchPartition: 1, failureThreshold: '100%' };
      const release = await TestRelease.create(workload, options);
      await release.until('to see the pod', ({ status }) => status?.canaryStatus?.updatedReplicas === 1);
      await release.editPlan({ failureThreshold: 5 });
      await release.batch(0, 'Verifying');
      assert.ok(release.versions.every(({ status }) => status?.canaryStatus?.batchState !== 'Ready'));
    });

    scenario(
      `The pods of a ${kind} carry their batch, through a replacement and a new ID`,
      async (fixture) => {
        const workload = await TestWorkload.pending(fixture, driver);
        const release = await TestRelease.create(workload, { rolloutID: 'r1', batchPartition: 1 });
        await release.batch(1);
        const places = ['1', '1', '2', '2', '2'];
        await labelled(workload, 'r1', places);
        assert.ok(workload.pods('v1').every(({ metadata }) => !metadata.labels?.[Label.rolloutId]));

        const pods = workload.record();
        const early = workload.pods('v2').find(({ metadata }) => metadata.labels?.[Label.batchId] === '1')!;
        await fixture.kube.delete(podResource, refOf(early));
        await passes('the pod to go', () => assert.equal(pods.removed('v2'), 1));
        await labelled(workload, 'r1', places);
        await release.batch(1);

        const before = release.versions.length;
        await release.editPlan({ rolloutID: 'r2' });
        assert.equal((await release.batch(1)).status?.observedRolloutID, 'r2');
        await labelled(workload, 'r2', places);
        assert.ok(
          release.versions.slice(before).some(({ status }) => status?.canaryStatus?.currentBatch === 0),
        );
        await workload.settles({ v1: 5, v2: 5 });
        assert.equal(pods.removed('v2'), 1);
      },
    );

    scenario(`WaitResume does not complete while a pod of a ${kind} is unready`, async (fixture) => {
      const spec = kind === 'Deployment' ? { strategy: { rollingUpdate: { maxUnavailable: 0 } } } : {};
      const workload = await TestWorkload.pending(
        fixture,
        { ...driver, spec: { ...driver.spec, ...spec } },
        { replicas: 2 },
      );
      const release = await TestRelease.create(workload, { batches: [2], finalizingPolicy: 'WaitResume' });
      await release.batch(0);
      await workload.settles({ v2: 2 });
      const pod = workload.pods()[0]!;
      await workload.makeUnready(pod);
      await release.batch(0, 'Verifying');
      await release.promote();
      await passes('the hold to go', async () => assert.equal(await workload.isHeld(), false));
      // An edit that it must answer shows that it has looked since.
      await release.editPlan({ failureThreshold: 0 });
      await release.phase('Finalizing');
      await workload.setReady(pod, true);
      await release.completed();
    });
  }
}
