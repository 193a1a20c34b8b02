import assert from 'node:assert/strict';
import { Annotation } from '../../../src/api/batch-release/wire.js';
import { readySince } from '../../../src/domain/core/pod.js';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from '../../support/fixture.js';
import { daemonSet } from '../fixture/drivers.js';
import { TestRelease } from '../fixture/release.js';
import { TestWorkload } from '../fixture/workload.js';

export function daemonSets(scenario: Scenario): void {
  scenario('A DaemonSet has its pods replaced one at a time, and gets its strategy back', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, daemonSet);
    const pods = workload.record();
    const release = await TestRelease.create(workload, { batchPartition: 1 });
    const { status } = await release.batch(1);
    await workload.settles({ v1: 2, v2: 3 });
    assert.deepEqual([pods.fewestReady, pods.removed('v1')], [4, 3]);
    const control = (await workload.read()).metadata.annotations?.[Annotation.daemonSetControl];
    const hash = workload.pods('v2')[0]?.metadata.labels?.['controller-revision-hash'];
    assert.deepEqual(JSON.parse(control!), { partition: '2', 'batch-revision': hash });
    assert.equal(status?.updateRevision, hash);

    await release.promote();
    await release.completed();
    assert.equal((await workload.read()).spec.updateStrategy?.type, 'RollingUpdate');
    assert.deepEqual(await workload.marks(), []);
    await workload.settles({ v2: 5 });
    assert.deepEqual([pods.fewestReady, pods.removed('v2')], [4, 0]);
  });

  scenario(
    "A DaemonSet's batches go round a node whose pod is sick, and its limits outlast the hold",
    async (fixture) => {
      const updateStrategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 2 } };
      const workload = await TestWorkload.create(fixture, daemonSet, { spec: { updateStrategy } });
      const release = await TestRelease.create(workload, { batches: [1, '100%'] });
      await release.reason('WaitingForNewRevision');
      const sick = workload.pods()[2]!;
      await eventually('it to be past its start', () => Date.now() > readySince(sick)! + 1000);
      await workload.makeUnready(sick);
      const pods = workload.record();
      await workload.change('v2');
      await release.batch(0);
      await workload.has({ v1: 4, v2: 1 });
      await release.allow(1);
      await release.batch(1);
      await workload.has({ v1: 1, v2: 4 });
      assert.equal(workload.pods('v1')[0]?.metadata.uid, sick.metadata.uid);
      assert.equal(pods.fewestReady, 3);
      await release.promote();
      await release.completed();
      await workload.settles({ v2: 5 });
      assert.deepEqual((await workload.read()).spec.updateStrategy, updateStrategy);
    },
  );

  scenario("A DaemonSet's unready pod goes first where it uses up maxUnavailable", async (fixture) => {
    const workload = await TestWorkload.pending(fixture, daemonSet, { replicas: 3 });
    const sick = workload.pods()[1]!;
    await workload.makeUnready(sick);
    await (await TestRelease.create(workload, { batches: [1, 3] })).batch(0);
    await workload.settles({ v1: 2, v2: 1 });
    assert.equal(workload.pods('v2')[0]?.spec.nodeName, sick.spec.nodeName);
  });

  scenario("A DaemonSet's next pod waits for minReadySeconds", async (fixture) => {
    const workload = await TestWorkload.pending(fixture, daemonSet, {
      replicas: 2,
      spec: { minReadySeconds: 3 },
    });
    await (await TestRelease.create(workload, { batches: [2] })).batch(0);
    await workload.settles({ v2: 2 });
    const [first, second] = workload.pods();
    assert.ok(Date.parse(second!.metadata.creationTimestamp) - readySince(first!)! >= 3000);
  });

  scenario(
    "A DaemonSet's new nodes count towards its batch, and the rest get stable pods",
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, daemonSet, { replicas: 3 });
      const release = await TestRelease.create(workload, { batches: ['30%', '60%'] });
      await release.batch(0);
      await workload.scale(5);
      await workload.settles({ v1: 3, v2: 2 });
      await release.allow(1);
      assert.equal((await release.batch(1)).status?.observedWorkloadReplicas, 5);
      await workload.settles({ v1: 2, v2: 3 });
    },
  );
}
