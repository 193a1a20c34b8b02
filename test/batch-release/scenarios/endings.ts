import assert from 'node:assert/strict';
import { batchReleases } from '../../../src/api/batch-release/wire.js';
import { type Scenario, uniqueName } from '../../support/fixture.js';
import { rolling } from '../fixture/deployments.js';
import { daemonSet, deployment, statefulSet } from '../fixture/drivers.js';
import { conditionOf, TestRelease } from '../fixture/release.js';
import { type Driver, TestWorkload } from '../fixture/workload.js';

const KINDS: Driver[] = [deployment, statefulSet, daemonSet];
const TWO = { replicas: 2 };

export function endings(scenario: Scenario): void {
  scenario('Deleting a release leaves the Deployment paused on its own strategy', async (fixture) => {
    const strategy = rolling('25%', '25%');
    const workload = await TestWorkload.pending(fixture, deployment, { spec: { strategy } });
    const release = await TestRelease.create(workload);
    await release.batch(0);
    await workload.settles({ v1: 8, v2: 2 });
    const pods = workload.record();
    await release.delete();
    const { spec } = await workload.until(
      'to be observed',
      (each) => each.status?.observedGeneration === each.metadata.generation,
    );
    assert.deepEqual([spec.paused, spec.strategy], [true, strategy]);
    assert.deepEqual(await workload.marks(), []);
    assert.match((await release.event('Deleted')).message ?? '', /resume/);
    assert.equal(pods.removed('v1'), 0);
  });

  for (const driver of KINDS) {
    const { kind } = driver.resource;

    scenario(`Deleting a release that saw no new template undoes the hold on a ${kind}`, async (fixture) => {
      const workload = await TestWorkload.create(fixture, driver, TWO);
      const release = await TestRelease.create(workload);
      await release.reason('WaitingForNewRevision');
      assert.equal(await workload.isHeld(), true);
      await release.delete();
      assert.equal(await workload.isHeld(), false);
      assert.deepEqual(await workload.marks(), []);
    });

    scenario(
      `A ${kind} stays held between two releases of one name, and the second starts fresh`,
      async (fixture) => {
        const workload = await TestWorkload.pending(fixture, driver, { replicas: 3 });
        const pods = workload.record();
        const first = await TestRelease.create(workload, {
          batches: [0, 1],
          batchPartition: 1,
          rolloutID: 'old',
        });
        await first.batch(1);
        await first.delete();
        assert.equal(await workload.claimant(), undefined);
        assert.equal(await workload.isHeld(), true);

        const second = await TestRelease.create(workload, {
          batches: [2, 3],
          metadata: { name: first.ref.name },
        });
        await second.batch(0);
        assert.equal(await workload.claimant(), second.ref.uid);
        for (const { status } of second.versions) {
          assert.notEqual(status?.observedRolloutID, 'old');
          assert.notEqual(status?.canaryStatus?.currentBatch, 1);
        }
        await workload.settles({ v1: 1, v2: 2 });
        await second.promote();
        await second.completed();
        await workload.settles({ v2: 3 });
        assert.deepEqual(await workload.marks(), []);
        assert.equal(pods.removed('v2'), 0);
      },
    );
  }

  scenario('A release waits for its workload to appear, and ends when it goes', async (fixture) => {
    const name = uniqueName('late');
    const release = await TestRelease.create({
      fixture,
      ref: { apiVersion: 'apps/v1', kind: 'Deployment', name },
    });
    assert.equal((await release.reason('WorkloadNotFound')).status?.phase, 'Preparing');
    const workload = await TestWorkload.create(fixture, deployment, { ...TWO, name });
    await release.reason('WaitingForNewRevision');
    await workload.delete();
    await release.completed('WorkloadGone');
  });

  scenario('Of two releases one claims, and deleting the other changes nothing', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet, TWO);
    const rivals = await Promise.all([1, 2, 3].map(() => TestRelease.create(workload)));
    const isDecided = ['WorkloadClaimed', 'WaitingForApproval'];
    for (const each of rivals)
      await each.until('to rest', (it) => isDecided.includes(conditionOf(it)?.reason ?? ''));
    const claimant = await workload.claimant();
    const winner = rivals.find(({ ref }) => ref.uid === claimant)!;
    const [deleted, next] = rivals.filter((each) => each !== winner);
    await deleted!.reason('WorkloadClaimed');
    await next!.reason('WorkloadClaimed');
    const before = await workload.read();
    await deleted!.delete();
    const after = await workload.read();
    assert.deepEqual([after.spec, after.metadata.annotations], [before.spec, before.metadata.annotations]);

    await winner.delete();
    await next!.batch(0);
    assert.equal(await workload.claimant(), next!.ref.uid);
  });

  scenario('Only our own finalizer is removed, and a finished release touches nothing', async (fixture) => {
    const workload = await TestWorkload.pending(fixture, statefulSet, { replicas: 1 });
    const finalizers = ['example.com/keep'];
    const release = await TestRelease.create(workload, {
      batchPartition: undefined,
      metadata: { finalizers },
    });
    await release.completed();
    const { spec } = await workload.holdAndChange('v3');
    await fixture.kube.delete(batchReleases, release.ref);
    await fixture.until(
      batchReleases,
      release.ref.name,
      'to be let go',
      ({ metadata }) => metadata.finalizers?.join() === finalizers.join(),
    );
    assert.deepEqual((await workload.read()).spec, spec);
  });
}
