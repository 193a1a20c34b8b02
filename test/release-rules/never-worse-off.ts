import assert from 'node:assert/strict';
import { Control } from '../../src/api/batch-release/wire.js';
import { autoscalers, daemonSets, deployments, replicaSets } from '../../src/api/core/apps.js';
import { refOf } from '../../src/api/core/meta.js';
import { pods } from '../../src/api/core/objects.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { rolling } from '../batch-release/fixture/deployments.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import { broken, templateOf, versionOf } from '../batch-release/fixture/template.js';
import type { TestWorkload } from '../batch-release/fixture/workload.js';
import { approve, TestPolicy } from '../release-policy/fixture.js';
import { eventually } from '../support/eventually.js';
import { uniqueName } from '../support/fixture.js';
import { type MetricsApi, REQUESTS } from './metrics-api.js';
import {
  acting,
  admitted,
  applyFromGit,
  BLUE_GREEN,
  CANARY,
  type Case,
  DAEMON_SET,
  DECLARED,
  PARTITION,
  PLAIN,
  workloadOf,
} from './subjects.js';

export function neverWorseOff(rule: Case, metrics: () => MetricsApi): void {
  deletedReplicaSet(rule);
  autoscaler(rule, metrics);
  ownLimits(rule);
  otherWriters(rule);
}

/** Resolves when it is gone, and owns no live pod. */
async function deleteStableReplicaSet(workload: TestWorkload): Promise<void> {
  const { fixture } = workload;
  const watch = await fixture.watch(replicaSets);
  const stable = watch.stored().find(({ spec }) => spec.replicas && versionOf(spec.template) === 'v1')!;
  const { uid } = stable.metadata;
  await fixture.kube.delete(replicaSets, refOf(stable));
  await watch.of(uid).gone();
  await eventually('its pods to go', () =>
    workload.pods().every(({ metadata }) => metadata.ownerReferences?.[0]?.uid !== uid),
  );
}

function deletedReplicaSet(rule: Case): void {
  rule(PLAIN, 'the pods of a deleted ReplicaSet come back between releases', async (start) => {
    const { workload, policy } = await start();
    // Twice, since whatever brought them back may have been used up.
    for (let round = 0; round < 2; round++) {
      await deleteStableReplicaSet(workload);
      await workload.settles({ v1: 2 });
    }
    await policy.rests();
  });

  for (const subject of [PLAIN, admitted(DECLARED), CANARY]) {
    rule(subject, 'the pods of a deleted stable ReplicaSet come back in mid-release', async (start) => {
      const app = await start();
      const release = await app.firstBatch();
      const recording = app.workload.record();
      await deleteStableReplicaSet(app.workload);
      await app.isSplit();
      assert.equal(recording.most('v2'), 1);
      await release.annotate({ [Control.abort]: 'true' });
      await app.isBack();
    });
  }
}

function autoscaler(rule: Case, metrics: () => MetricsApi): void {
  for (const subject of [CANARY, DECLARED]) {
    rule(
      subject,
      "an autoscaler grows it for load, and not for a batch's extra pods",
      async (start, fixture) => {
        const { namespace } = fixture;
        const name = uniqueName('scaled');
        const templateAt = (version: string) =>
          templateOf(name, version, {
            containers: [{ name: 'app', image: `app:${version}`, resources: { requests: REQUESTS } }],
          });
        const app = await start({
          name,
          spec: { template: templateAt('v1') },
          policy: { batches: ['50%', '100%'] },
        });
        const { workload, policy } = app;
        const sizes = (await fixture.watch(deployments)).of((await workload.read()).metadata.uid);
        const assertNoGrowth = async () => {
          await metrics().judged(namespace);
          assert.equal(Math.max(...sizes.versions.map(({ spec }) => spec.replicas ?? 0)), 2, 'it has grown');
        };
        metrics().setUse(namespace, 70);
        const target = { type: 'Utilization', averageUtilization: 80 };
        const spec = {
          scaleTargetRef: workload.ref,
          minReplicas: 2,
          maxReplicas: 8,
          metrics: [{ type: 'Resource', resource: { name: 'memory', target } }],
        };
        const own = await fixture.create(autoscalers, { metadata: { namespace, name }, spec });
        await assertNoGrowth();

        await applyFromGit(workload, { ...subject.declares, template: templateAt('v2') });
        await policy.reason('WaitingForApproval');
        await assertNoGrowth();
        await (await policy.release(1)).annotate({ [Control.abort]: 'true' });
        await policy.reason('Rejected');
        await assertNoGrowth();
        assert.deepEqual((await fixture.get(autoscalers, name)).spec, own.spec);

        await applyFromGit(workload, { ...subject.declares, template: templateAt('v3') });
        await (await policy.release(2)).reason('WaitingForApproval');
        await assertNoGrowth();
        metrics().setUse(namespace, 100);
        await sizes.until('the Deployment to grow under load', ({ spec }) => (spec.replicas ?? 0) > 2);
      },
    );
  }
}

function ownLimits(rule: Case): void {
  // Under `RollingUpdate`, Kubernetes grows one ReplicaSet as the other shrinks, so its pod can come first.
  const overlaps = [
    [PLAIN, 0],
    [admitted(DECLARED), 1],
  ] as const;
  for (const [subject, overlap] of overlaps) {
    rule(subject, 'a release stays within its surge, and starts each new pod once', async (start) => {
      const app = await start({ replicas: 3 });
      const recording = app.workload.record();
      await approve(await app.firstBatch());
      await app.policy.rests('Promoted');
      await app.workload.settles({ v2: 3 });
      const { mostLive, fewestReady } = recording;
      assert.ok(mostLive >= 4 && mostLive <= 4 + overlap, `${mostLive} pods were live together`);
      assert.deepEqual(
        { fewestReady, startedInVain: recording.removed('v2') },
        { fewestReady: 3, startedInVain: 0 },
      );
    });
  }

  for (const subject of [DAEMON_SET, admitted(DAEMON_SET)]) {
    rule(subject, 'one that surges is refused, and keeps a ready pod on each node', async (_, fixture) => {
      const updateStrategy = rolling(1, 0);
      const workload = await workloadOf(fixture, subject, { spec: { updateStrategy } });
      const policy = await TestPolicy.create(workload);
      await policy.until('to have looked', (now) =>
        ['Ready', 'Stalled'].includes(currentCondition(now)?.type ?? ''),
      );
      const recording = workload.record();
      await workload.change(broken('v2'));
      await workload.someOn(broken('v2'));
      assert.equal(recording.fewestReady, 2, 'a node had no ready pod');
      await policy.reason('UnsupportedStrategy');
      assert.deepEqual((await fixture.get(daemonSets, workload.name)).spec.updateStrategy, updateStrategy);
      await workload.change('v3');
      await workload.settles({ v3: 2 });
      assert.equal(recording.fewestReady, 2, 'a node had no ready pod');
    });
  }
}

function otherWriters(rule: Case): void {
  rule(BLUE_GREEN, 'a second template costs no old pod', async (start) => {
    const app = await start({ replicas: 4, policy: { batches: ['50%', '100%'] } });
    await app.firstBatch(2);
    const recording = app.workload.record();
    await app.workload.change('v3');
    await (await app.policy.release(2)).reason('WaitingForApproval');
    await app.workload.settles({ v1: 4, v3: 2 });
    assert.equal(recording.removed('v1'), 0, 'old pods were lost');
  });

  rule(
    PARTITION,
    'with its own Recreate, it needs only resuming after a deleted release',
    async (_, fixture) => {
      const name = uniqueName('recreated');
      // As on a real node, the old pods outlast the last change of their ReplicaSet.
      const template = acting(name, 'v1', { 'stop-after': 3000 });
      const spec = { template, strategy: { type: 'Recreate' } };
      const workload = await workloadOf(fixture, PARTITION, { name, replicas: 4, spec });
      await workload.holdAndChange('v2');
      const release = await TestRelease.create(workload, { batches: [1, '100%'] });
      await release.batch(0);
      await release.delete();
      await fixture.patch(deployments, name, { spec: { paused: false } });
      await workload.settles({ v2: 4 });
    },
  );

  for (const subject of [DAEMON_SET, admitted(DAEMON_SET)]) {
    rule(
      subject,
      'a rollback does not fight a tool that applies the rejected template',
      async (start, fixture) => {
        const app = await start();
        const { workload } = app;
        const release = await app.firstBatch();
        const template = templateOf(workload.name, 'v2', {
          nodeSelector: fixture.nodes.selector(workload.name),
        });
        let drifts = 0;
        // A tool that heals itself applies as soon as it sees drift.
        const healUntil = (what: string, holds: () => boolean | Promise<boolean>) =>
          eventually(what, async () => {
            const isDone = await holds();
            if ((await workload.version()) === 'v2') return isDone;
            await applyFromGit(workload, { template });
            return ++drifts > 1;
          }).then(() => assert.ok(drifts <= 1, 'the stable template was written back again'));
        const isStable = () => workload.pods('v1').length === 2;

        await release.annotate({ [Control.abort]: 'true' });
        await healUntil(
          'the rollback',
          async () => currentCondition(await app.policy.read())?.reason === 'Rejected',
        );
        await healUntil('the stable pods', isStable);

        const lost = workload.pods()[0]!;
        await fixture.kube.delete(pods, refOf(lost));
        await fixture.pods.of(lost.metadata.uid).gone();
        await healUntil('a stable pod in its place', isStable);
        await app.isBack();
        assert.equal(await workload.version(), 'v2');
      },
    );
  }
}
