import assert from 'node:assert/strict';
import { readRecord } from '../../src/api/batch-release/record.js';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { POLICY_LABEL, releasePolicies } from '../../src/api/release-policy/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { deployment, statefulSet } from '../batch-release/fixture/drivers.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import { broken, templateOf } from '../batch-release/fixture/template.js';
import { type Driver, TestWorkload } from '../batch-release/fixture/workload.js';
import { User } from '../cli/user.js';
import { eventually, passes } from '../support/eventually.js';
import { type Fixture, type Scenario, uniqueName } from '../support/fixture.js';
import { healthOf } from './argo-cd.js';
import { approve, TestPolicy } from './fixture.js';

const web = (fixture: Fixture) => TestWorkload.create(fixture, deployment, { replicas: 2 });

export function lifecycle(scenario: Scenario): void {
  for (const driver of [deployment, statefulSet] as Driver[]) {
    scenario(
      `a ${driver.resource.kind}'s rejected revision stays rejected until a retry`,
      async (fixture) => {
        const workload = await TestWorkload.create(fixture, driver, { replicas: 2 });
        const policy = await TestPolicy.over(workload);
        await workload.change(broken('v2'));
        // Until its pod has shown, the pods would also seem to be back on v1.
        await workload.someOn(broken('v2'));
        await policy.patch({ spec: { batchDeadline: '1s' } });
        const { status } = await policy.reason('Rejected');
        assert.equal(status?.rejectedRevision, status?.currentRevision);
        assert.notEqual(status?.stableRevision, status?.currentRevision);
        assert.match(status!.history![0]!.message, /was not ready within 1s/);
        await workload.settles({ v1: 2 });

        const pods = workload.record();
        await workload.change('v1');
        await policy.rests('Rejected');
        await workload.change(broken('v2'));
        assert.equal((await policy.reason('Rejected')).status?.releaseCount, 1);
        assert.equal(pods.most(broken('v2')), 0);

        await policy.patch({
          metadata: { annotations: { [Control.retry]: '1' } },
          spec: { batchDeadline: '1h' },
        });
        await workload.someOn(broken('v2'));
        await policy.until(
          'to forget',
          (now) => now.status?.releaseCount === 2 && !now.status.rejectedRevision,
        );
      },
    );
  }

  scenario(
    'deleting a rejected release does not lift the rejection, and a new revision does',
    async (fixture) => {
      const workload = await web(fixture);
      const policy = await TestPolicy.over(workload, {
        approveAfter: [],
        batchDeadline: '1s',
        historyLimit: 0,
      });
      await workload.change(broken('v2'));
      await policy.reason('Rejected');
      await (await policy.release(1)).delete();
      await policy.until(
        'to have no release',
        (now) => !now.status?.activeRelease && currentCondition(now)?.reason === 'Rejected',
      );
      await policy.patch({ spec: { batchDeadline: null } });
      await workload.change('v3');
      assert.equal((await policy.rests('Rejected', 'Promoted')).status?.rejectedRevision, undefined);
      await passes('the history to be pruned', async () =>
        assert.deepEqual(await fixture.list(batchReleases, { [POLICY_LABEL]: workload.name }), []),
      );
    },
  );

  /** Resolves once every pod runs v2, in the soak of the last batch. */
  async function inLastBatch(workload: TestWorkload) {
    const policy = await TestPolicy.over(workload, { batches: ['100%'], approveAfter: [], soak: '1h' });
    await workload.change('v2');
    const release = await policy.release(1);
    await release.reason('Soaking');
    await workload.has({ v2: 2 });
    return { policy, release };
  }

  scenario('a fix that overtakes a rollback does not make the rejected revision stable', async (fixture) => {
    const name = uniqueName('overtaken');
    await fixture.nodes.assign(name, 1);
    const template = templateOf(name, 'v1', { nodeSelector: fixture.nodes.selector(name) });
    const workload = await TestWorkload.create(fixture, statefulSet, {
      name,
      replicas: 2,
      spec: { template },
    });
    const { policy, release } = await inLastBatch(workload);
    const { stableRevision } = (await policy.read()).status!;
    // With no node for its stable pods, the rollback cannot finish.
    await fixture.nodes.assign(name, 0);
    await release.annotate({ [Control.abort]: 'true' });
    await workload.has({ v1: 1, v2: 1 });
    await workload.change('v3');
    const fix = await policy.release(2);
    const started = await fix.until('to start', (now) => readRecord(now)?.stable);
    assert.equal(readRecord(started)?.stable, stableRevision);
    await fixture.nodes.assign(name, 1);
    await fix.annotate({ [Control.abort]: 'true' });
    await workload.settles({ v1: 2 });
  });

  scenario(
    'a rollback that wrote the template back ends although the rejected one is applied again',
    async (fixture) => {
      const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 2 });
      const { policy, release } = await inLastBatch(workload);
      await release.annotate({ [Control.abort]: 'true' });
      for (let applies = 0; applies < 3; applies++) {
        await eventually(
          'a write-back or the end',
          async () =>
            (await workload.version()) === 'v1' ||
            currentCondition(await policy.read())?.reason === 'Rejected',
        );
        await workload.change('v2');
      }
      await policy.reason('Rejected');
      await workload.settles({ v1: 2 });
    },
  );

  scenario('a rejected revision does not become stable by having every pod, or none', async (fixture) => {
    const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 2 });
    const policy = await TestPolicy.over(workload);
    await workload.change('v2');
    const release = await policy.release(1);
    await release.reason('WaitingForApproval');
    await release.annotate({ [Control.abort]: 'true' });
    const { status } = await policy.reason('Rejected');
    await release.delete();
    await policy.until('to have no release', (now) => !now.status?.activeRelease);
    await workload.scale(0);
    await workload.settles({});
    await policy.patch({ spec: { historyLimit: 1 } });
    assert.equal((await policy.reason('Rejected')).status?.stableRevision, status?.stableRevision);
  });

  scenario('a return to the stable template needs no release', async (fixture) => {
    const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 2 });
    const policy = await TestPolicy.over(workload);
    await workload.change('v2');
    await policy.reason('WaitingForApproval');
    await workload.change('v1');
    assert.equal((await policy.rests('RolledBack')).status?.releaseCount, 1);
    await workload.settles({ v1: 2 });
    assert.ok(await workload.isHeld());
  });

  scenario('scaling works while idle, in a release, after a rejection, and from zero', async (fixture) => {
    const workload = await web(fixture);
    const policy = await TestPolicy.over(workload);
    const scales = (replicas: number, more = {}) =>
      workload.scale(replicas).then(() => workload.settles({ v1: replicas, ...more }));
    await scales(0);
    await workload.change('v2');
    await policy.reason('WaitingForPods');
    await scales(2, { v2: 1 });
    await scales(0);
    await (await policy.release(1)).reason('WaitingForPods');
    await scales(3, { v2: 1 });
    await (await policy.release(1)).annotate({ [Control.abort]: 'true' });
    await policy.reason('Rejected');
    await scales(1);
  });

  scenario('a policy that comes before its workload lets it get its first pods', async (fixture) => {
    const name = uniqueName('later');
    const policy = await TestPolicy.create({
      fixture,
      ref: { apiVersion: 'apps/v1', kind: 'Deployment', name },
    });
    await policy.reason('WorkloadNotFound');
    await TestWorkload.create(fixture, deployment, { name, replicas: 2 });
    await policy.rests();
  });

  scenario(
    'an edit reaches the open release, and a last batch is added for the pods that are left',
    async (fixture) => {
      const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 2 });
      const policy = await TestPolicy.over(workload, { batches: [1], soak: '1h', approveAfter: [] });
      await workload.change('v2');
      const release = await policy.release(1);
      const { spec } = await release.reason('Soaking');
      assert.deepEqual(spec?.releasePlan.batches, [{ canaryReplicas: 1 }, { canaryReplicas: '100%' }]);
      await policy.patch({ spec: { soak: null } });
      await policy.rests('Promoted');
    },
  );

  scenario('deleting a policy in mid-release promotes nothing, and says how to resume', async (fixture) => {
    const workload = await web(fixture);
    const policy = await TestPolicy.over(workload);
    await workload.change('v2');
    await policy.reason('WaitingForApproval');
    await policy.delete();
    await workload.settles({ v1: 2, v2: 1 });
    assert.deepEqual([await workload.isHeld(), await workload.marks()], [true, []]);
    const [event] = await fixture.events((await workload.read()).metadata, 'StaysHeld');
    assert.match(event?.message ?? '', /set spec\.paused to false/);
  });

  scenario('the label of a policy that has vanished is taken off', async (fixture) => {
    const workload = await web(fixture);
    await workload.patch({ metadata: { labels: { [POLICY_LABEL]: 'vanished' } } });
    await workload.until('to lose the label', ({ metadata }) => !metadata.labels?.[POLICY_LABEL]);
  });

  scenario('a second policy is Stalled, and takes over when the first goes', async (fixture) => {
    const workload = await web(fixture);
    const first = await TestPolicy.over(workload);
    const second = await TestPolicy.create(workload, {}, uniqueName('another'));
    const { type, message } = currentCondition(await second.reason('DuplicatePolicy'))!;
    assert.deepEqual(
      [type, message],
      ['Stalled', `Deployment ${workload.name} is under ReleasePolicy ${workload.name}`],
    );
    await first.delete();
    await second.rests();
    assert.ok(await workload.isHeld());
  });

  scenario("it waits for another's release, and holds the workload again after it", async (fixture) => {
    const workload = await web(fixture);
    const policy = await TestPolicy.over(workload);
    const other = await TestRelease.create(workload, { batches: ['100%'], batchPartition: undefined });
    await policy.reason('WorkloadClaimed');
    await workload.change('v2');
    await other.completed();
    assert.equal((await policy.rests()).status?.releaseCount, undefined);
    assert.ok(await workload.isHeld());
  });

  scenario('a client that keeps resuming the workload is Stalled the third time', async (fixture) => {
    const workload = await web(fixture);
    const policy = await TestPolicy.over(workload);
    for (const count of [1, 2, 3]) {
      await workload.patch({ spec: { paused: false } }, 'argocd');
      await policy.until(`to count ${count}`, ({ status }) => status?.overrides?.count === count);
      await workload.until('to be held again', ({ spec }) => spec.paused);
    }
    assert.match(
      currentCondition(await policy.reason('FieldConflict'))!.message,
      /sets spec\.paused of Deployment/,
    );
    await policy.patch({ metadata: { annotations: { [Control.retry]: 'now' } } });
    await policy.rests();
  });

  scenario('a mistake is named, and no version slips through until it is mended', async (fixture) => {
    const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 2 });
    const policy = await TestPolicy.create(workload, { soak: '9999d1h' });
    const names = (field: RegExp) =>
      policy.until(
        `to name ${field.source}`,
        (now) => currentCondition(now)?.type === 'Stalled' && field.test(currentCondition(now)!.message),
      );
    await names(/^spec\.soak is "9999d1h"/);
    await workload.change('v2');
    await policy.patch({ spec: { soak: null, batches: ['25%', '25 %'] } });
    await names(/^spec\.batches\[1\] is "25 %"/);
    await workload.settles({ v1: 2 });
    await policy.patch({ spec: { batches: [1], onFailure: 'hold' } });
    await policy.reason('WaitingForApproval');

    await assert.rejects(
      policy.patch({ spec: { workloadRef: { name: 'other' } } }),
      /spec\.workloadRef cannot change/,
    );
    await assert.rejects(
      TestPolicy.create(workload, {}, 'x'.repeat(53)),
      /metadata\.name must have at most 52/,
    );
    await assert.rejects(TestPolicy.create(workload, { batches: [] }, 'empty'), /spec\.batches/);
  });

  scenario("Argo CD's health check follows a policy and its release", async (fixture) => {
    const workload = await web(fixture);
    const policy = await TestPolicy.over(workload, { soak: '1h,0' });
    assert.equal(await healthOf({ ...(await policy.read()), status: undefined }), 'Progressing');
    assert.equal(await healthOf(await policy.read()), 'Healthy');
    await workload.patch({ spec: { template: templateOf(workload.name, 'v2') } });
    assert.equal(await healthOf(await policy.reason('Releasing')), 'Progressing');
    await policy.patch({ spec: { soak: null } });
    assert.equal(await healthOf(await policy.reason('WaitingForApproval')), 'Suspended');
    const release = await policy.release(1);
    assert.equal(await healthOf(await release.read()), 'Suspended');
    const conditions = [{ type: 'Reconciling', status: 'True', reason: 'WaitingForWindow' }];
    const stored = await policy.read();
    const status = { observedGeneration: stored.metadata.generation, conditions };
    assert.equal(await healthOf({ ...stored, status }), 'Suspended');
    await release.annotate({ [Control.abort]: 'true' });
    assert.equal(await healthOf(await policy.reason('Rejected')), 'Degraded');
    await workload.change('v3');
    await release.completed('Superseded');
    await approve(await policy.release(2));
    assert.equal(await healthOf(await policy.rests('Rejected', 'Promoted')), 'Healthy');
  });

  scenario('the command line shows, steers and unsticks a policy', async (fixture) => {
    const user = new User(fixture);
    const workload = await web(fixture);
    const policy = await TestPolicy.over(workload);
    const name = `policy/${workload.name}`;
    await user.isRefused(`release ${workload.name} --image app:v2`, /is under policy\//);
    await workload.change('v2');
    await policy.reason('WaitingForApproval');
    await user.runs(`abort ${name}`);
    await policy.reason('Rejected');
    assert.match((await user.runs(`status ${name}`)).stdout, /Rejected[^]*sandglass retry policy\//);
    await user.runs(`retry ${name}`);
    await policy.reason('WaitingForApproval');
    await user.runs(`promote deploy/${workload.name}`);
    await policy.rests('Promoted');

    await user.runs(`unstick deploy/${workload.name} --yes`);
    await eventually('the policy to go', async () => !(await fixture.kube.find(releasePolicies, policy.ref)));
    assert.deepEqual([await workload.isHeld(), await workload.marks()], [false, []]);
  });
}
