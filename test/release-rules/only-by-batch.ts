import assert from 'node:assert/strict';
import { RECORD_CONDITION } from '../../src/api/batch-release/record.js';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { deployments, replicaSets } from '../../src/api/core/apps.js';
import { byAge, refOf } from '../../src/api/core/meta.js';
import { pods } from '../../src/api/core/objects.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import type { Recording } from '../batch-release/fixture/recording.js';
import { conditionOf, TestRelease } from '../batch-release/fixture/release.js';
import { broken, versionOf } from '../batch-release/fixture/template.js';
import type { TestWorkload } from '../batch-release/fixture/workload.js';
import { User } from '../cli/user.js';
import { TestPolicy } from '../release-policy/fixture.js';
import { eventually, passes } from '../support/eventually.js';
import {
  admitted,
  CANARY,
  type Case,
  DAEMON_SET,
  ORDERED_SET,
  PARALLEL_SET,
  PARTITION,
  PLAIN,
  workloadOf,
} from './subjects.js';

export function onlyByBatch(rule: Case): void {
  deletedRelease(rule);
  newPods(rule);
  rejectionLasts(rule);
}

/** Waits until Kubernetes has done all that a Deployment's spec asks for. */
function comesToRest(workload: TestWorkload): Promise<void> {
  return passes(`${workload.name} to come to rest`, async () => {
    const { metadata, status } = await workload.read();
    assert.equal(status?.observedGeneration, metadata.generation);
    const sets = await workload.fixture.list(replicaSets);
    const wanted = sets.reduce((sum, { spec }) => sum + (spec.replicas ?? 0), 0);
    assert.deepEqual([workload.pods().length, workload.pods().filter(isPodReady).length], [wanted, wanted]);
  });
}

function assertAtMost(recording: Recording, version: string, allowed: number): void {
  const most = recording.most(version);
  assert.ok(most <= allowed, `${most} pods ran ${version}, where ${allowed} may`);
}

function deletedRelease(rule: Case): void {
  rule(PARTITION, 'deleting a release of its own adds no new pod', async (_, fixture) => {
    const workload = await workloadOf(fixture, PARTITION);
    const recording = workload.record();
    await workload.holdAndChange('v2');
    const release = await TestRelease.create(workload, { batches: [1, '100%'] });
    await release.batch(0);
    await release.delete();
    await comesToRest(workload);
    assertAtMost(recording, 'v2', 1);
    assert.ok(workload.pods().length >= 2);
  });

  rule(admitted(PARTITION), "deleting a policy's release does not make its version stable", async (start) => {
    const app = await start();
    const { workload, policy } = app;
    const { stableRevision } = (await policy.read()).status!;
    const recording = workload.record();
    await (await app.firstBatch()).delete();
    await comesToRest(workload);
    assertAtMost(recording, 'v2', 1);
    await (await policy.release(2)).reason('WaitingForApproval');
    await app.isSplit();
    assertAtMost(recording, 'v2', 1);
    assert.equal((await policy.read()).status?.stableRevision, stableRevision);
  });

  rule(PARTITION, 'unstick adds no new pod', async (start, fixture) => {
    const app = await start();
    const recording = app.workload.record();
    const release = await app.firstBatch();
    await new User(fixture).runs(`unstick deploy/${app.workload.name} --yes`);
    await release.gone();
    await comesToRest(app.workload);
    assertAtMost(recording, 'v2', 1);
    assert.ok(app.workload.pods().length >= 2);
  });
}

function newPods(rule: Case): void {
  const sleep = (workload: TestWorkload) => workload.scale(0).then(() => workload.settles({}));

  for (const subject of [PLAIN, admitted(CANARY)]) {
    rule(subject, 'it wakes from zero on the stable version, and not on a reverted one', async (start) => {
      const app = await start({ policy: { approveAfter: [] } });
      const { workload, policy } = app;
      await workload.change('v2');
      await policy.rests('Promoted');
      await workload.change('v1');
      await policy.rests('Promoted', 'Promoted');
      // It must be ready for that now, since the operator may be late to see it sleep.
      await passes('the last ReplicaSet to be stable', async () => {
        const sets = (await workload.fixture.list(replicaSets, { app: workload.name })).sort(byAge);
        assert.equal(versionOf(sets.at(-1)!.spec.template), 'v1');
        const revisions = sets.map(
          ({ metadata }) => metadata.annotations?.['deployment.kubernetes.io/revision'],
        );
        if (subject !== PLAIN)
          assert.equal(new Set(revisions).size, sets.length, 'rollout undo would miss v2');
      });
      await sleep(workload);
      const recording = workload.record();
      await workload.change(broken('v3'));
      await workload.scale(2);
      await eventually('a ready pod', () => workload.pods().some(isPodReady));
      assertAtMost(recording, 'v2', 0);
      await workload.someOn(broken('v3'));
      await policy.patch({ spec: { batchDeadline: '1s' } });
      await app.isBack();
      assertAtMost(recording, 'v2', 0);
      assertAtMost(recording, broken('v3'), 1);
    });
  }

  rule(PARTITION, 'woken from zero in a batch, only that batch gets the pending version', async (start) => {
    const app = await start();
    const release = await app.firstBatch();
    await sleep(app.workload);
    await release.reason('WaitingForPods');
    const recording = app.workload.record();
    await app.workload.scale(2);
    await release.reason('WaitingForApproval');
    await app.isSplit();
    assertAtMost(recording, 'v2', 1);
  });

  for (const subject of [PARTITION, PARALLEL_SET]) {
    rule(subject, 'it wakes on the stable version, with or without the rejected release', async (start) => {
      const app = await start();
      const release = await app.rejected();
      const recording = app.workload.record();
      const wakes = async () => {
        await sleep(app.workload);
        await app.workload.scale(2);
        await app.workload.settles({ v1: 2 });
        // A StatefulSet's controller gives its first pods the template, so those can only be replaced.
        if (subject === PARTITION) assertAtMost(recording, 'v2', 0);
      };
      await wakes();
      // That may have written the stable template back, and Git still has the rejected one.
      await app.workload.change('v2');
      await app.isBack();
      await release.delete();
      await app.isBack();
      await wakes();
    });
  }

  for (const subject of [PARALLEL_SET, admitted(ORDERED_SET)]) {
    rule(subject, 'pods that are added during a batch are stable', async (start) => {
      const app = await start();
      await app.firstBatch();
      const recording = app.workload.record();
      await app.workload.scale(4);
      await eventually('four ready pods', () => app.workload.pods().filter(isPodReady).length === 4);
      assertAtMost(recording, 'v2', 1);
      await app.workload.settles({ v1: 3, v2: 1 });
    });
  }

  rule(DAEMON_SET, 'a node that is added during a batch ends with a stable pod', async (start) => {
    const app = await start();
    await app.firstBatch();
    const recording = app.workload.record();
    await app.workload.scale(3);
    await app.workload.settles({ v1: 2, v2: 1 });
    assert.ok(recording.fewestReady >= 2, 'a node that had a ready pod lost it');
  });
}

function rejectionLasts(rule: Case): void {
  rule(PLAIN, 'a record that was cut short is named, and releases nothing', async (start, fixture) => {
    const app = await start();
    const release = await app.rejected();
    const recording = app.workload.record();
    // The annotation would abort it again by itself.
    await release.annotate({ [Control.abort]: null });
    const conditions = (await release.read()).status?.conditions?.map((each) =>
      each.type === RECORD_CONDITION ? { ...each, message: each.message.slice(0, 40) } : each,
    );
    await fixture.patch(
      batchReleases,
      release.ref.name,
      { status: { conditions } },
      { subresource: 'status' },
    );
    // A release at rest is read again only when something happens.
    await fixture.kube.delete(pods, refOf(app.workload.pods()[0]!));
    await release.until(
      'to name its record',
      (now) =>
        recording.most('v2') > 0 ||
        (conditionOf(now, 'Stalled')?.status === 'True' && /record/i.test(now.status?.message ?? '')),
    );
    assertAtMost(recording, 'v2', 0);
    await app.isBack();
    assertAtMost(recording, 'v2', 0);
  });

  rule(
    PLAIN,
    'the advice after deleting the policy does not ship a rejected version',
    async (start, fixture) => {
      const app = await start();
      const { workload } = app;
      await app.rejected();
      const recording = workload.record();
      await app.policy.delete();
      const { message = '' } = await fixture.event((await workload.read()).metadata, 'StaysHeld');
      assert.match(message, /rejected.*stable.*spec\.paused/);
      await workload.change('v1');
      await fixture.patch(deployments, workload.name, { spec: { paused: false } });
      await comesToRest(workload);
      await workload.settles({ v1: 2 });
      assertAtMost(recording, 'v2', 0);
    },
  );

  for (const subject of [PLAIN, admitted(ORDERED_SET)]) {
    rule(subject, 'a policy that is deleted and made again keeps the rejected version out', async (start) => {
      const app = await start();
      const { workload } = app;
      const release = await app.rejected();
      const recording = workload.record();
      await app.policy.delete();
      await release.gone();
      const policy = await TestPolicy.create(workload);
      await policy.until('to decide', (now) =>
        ['Rejected', 'WaitingForApproval'].includes(currentCondition(now)?.reason ?? ''),
      );
      assertAtMost(recording, 'v2', 0);
      await policy.reason('Rejected');
      await workload.change('v3');
      await policy.reason('WaitingForApproval');
      await workload.someOn('v3');
      assertAtMost(recording, 'v2', 0);
    });
  }
}
