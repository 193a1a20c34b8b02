import assert from 'node:assert/strict';
import { Control } from '../../src/api/batch-release/wire.js';
import { nodes, pods } from '../../src/api/core/objects.js';
import { timestamp } from '../../src/api/core/time.js';
import { availableAt, isPodReady } from '../../src/domain/core/pod.js';
import { rolling } from '../batch-release/fixture/deployments.js';
import { conditionOf, type TestRelease } from '../batch-release/fixture/release.js';
import { broken, templateOf } from '../batch-release/fixture/template.js';
import { TestPolicy } from '../release-policy/fixture.js';
import { eventually } from '../support/eventually.js';
import { type Fixture, uniqueName } from '../support/fixture.js';
import {
  acting,
  admitted,
  BLUE_GREEN,
  type Case,
  DAEMON_SET,
  type Governed,
  ORDERED_SET,
  PARTITION,
  PLAIN,
  workloadOf,
} from './subjects.js';

export function badIsRejected(rule: Case): void {
  goodVersions(rule);
  badVersions(rule);
}

function badVersions(rule: Case): void {
  for (const subject of [PLAIN, admitted(ORDERED_SET)]) {
    rule(subject, 'a probe that flaps faster than the deadline is rejected', async (start) => {
      const app = await start({ policy: { approveAfter: [], soak: '1h', batchDeadline: '8s' } });
      const template = acting(app.workload.name, 'v2', { 'ready-for': 2000, 'unready-for': 3000 });
      await app.workload.patch({ spec: { template } });
      assert.match(await app.isBack(), /8s/);
    });
  }

  for (const subject of [PARTITION, ORDERED_SET, DAEMON_SET]) {
    rule(subject, 'a version that fails within minReadySeconds gets no second batch', async (start) => {
      const policy = { approveAfter: [], batchDeadline: '11s' };
      const app = await start({ spec: { minReadySeconds: 10 }, policy });
      await eventually('the stable pods to be available', () =>
        app.workload.pods().every((pod) => availableAt(pod, 10) < Date.now()),
      );
      const recording = app.workload.record();
      await app.workload.patch({
        spec: { template: acting(app.workload.name, 'v2', { 'ready-for': 3000 }) },
      });
      const release = await app.policy.release(1);
      const hasGoneOn = () => release.versions.some(({ status }) => status?.canaryStatus?.currentBatch);
      await release.until('to decide', (now) => hasGoneOn() || conditionOf(now)?.reason.startsWith('Abort'));
      assert.ok(!hasGoneOn(), 'it reached the second batch');
      await app.isBack();
      assert.ok(recording.most('v2') <= 1, 'a second pod got it');
    });
  }

  for (const subject of [PLAIN, BLUE_GREEN]) {
    rule(subject, 'with no batchDeadline, progressDeadlineSeconds rejects a bad version', async (start) => {
      const app = await start({ spec: { progressDeadlineSeconds: 5 } });
      await app.workload.change(broken('v2'));
      assert.match(await app.isBack(), /5s/);
    });
  }
}

/** So that no deadline is near until the trouble has begun. */
const PATIENT = { approveAfter: [], soak: '1h', batchDeadline: '1h' };

async function setDeadline({ policy }: Governed, release: TestRelease, batchDeadline: string): Promise<void> {
  await policy.patch({ spec: { batchDeadline } });
  await release.until(
    `to have ${batchDeadline}`,
    ({ metadata }) => metadata.annotations?.[Control.batchDeadline] === batchDeadline,
  );
}

function assertNeverAborted(release: TestRelease): void {
  const aborted = release.versions.find((each) => conditionOf(each)?.reason.startsWith('Abort'));
  assert.equal(aborted?.status?.message, undefined);
}

/** Lets a deadline pass. The proof is a bad version that starts later, has longer, and is rejected. */
async function outlastsDeadline(app: Governed, release: TestRelease): Promise<void> {
  await setDeadline(app, release, '1s');
  const witness = await workloadOf(release.fixture, PLAIN, { replicas: 1 });
  const policy = await TestPolicy.over(witness, { batchDeadline: '3s' });
  await witness.change(broken('v2'));
  await policy.reason('Rejected');
  assertNeverAborted(release);
  await setDeadline(app, release, '1h');
}

async function isPromoted({ policy, workload }: Governed, replicas: number): Promise<void> {
  await policy.patch({ spec: { soak: null } });
  await policy.rests('Promoted');
  await workload.settles({ v2: replicas });
}

/** Cordoned, so that no other test's pod is lost with it. */
async function addOwnNode(fixture: Fixture, labels: Record<string, string>): Promise<void> {
  const { name } = await fixture.sandbox.addSimulatedNode(uniqueName('own-node'), { cordoned: true });
  await fixture.patch(nodes, { name }, { metadata: { labels } });
}

/** Stops a node, and writes what the controller manager would after 50 s of silence. */
async function loseNode(fixture: Fixture, name: string): Promise<void> {
  await fixture.sandbox.simulated.find((node) => node.name === name)!.stop();
  const lastTransitionTime = timestamp(Date.now());
  const unknown = { type: 'Ready', status: 'Unknown', reason: 'NodeStatusUnknown', lastTransitionTime };
  await fixture.patch(nodes, { name }, { status: { conditions: [unknown] } }, { subresource: 'status' });
  for (const { metadata, spec, status } of await fixture.list(pods)) {
    if (spec.nodeName !== name) continue;
    // ContainersReady stays true, since only the kubelet writes that.
    const conditions = status?.conditions?.map((each) =>
      each.type === 'Ready' ? { ...each, status: 'False', lastTransitionTime } : each,
    );
    await fixture.patch(pods, metadata.name, { status: { conditions } }, { subresource: 'status' });
  }
}

function goodVersions(rule: Case): void {
  rule(PLAIN, 'the default deadline counts from the last progress', async (start) => {
    const spec = { progressDeadlineSeconds: 20, strategy: rolling(1, 0) };
    const { workload, policy } = await start({
      replicas: 6,
      spec,
      policy: { batches: ['100%'], approveAfter: [] },
    });
    // One at a time, the six take longer than the deadline.
    await workload.patch({ spec: { template: acting(workload.name, 'v2', { 'ready-after': 4000 }) } });
    const release = await policy.release(1);
    for (let ready = 1; ready <= 6; ready++)
      await eventually(`${ready} ready pods`, () => workload.pods('v2').filter(isPodReady).length >= ready);
    await release.completed();
    assertNeverAborted(release);
  });

  for (const subject of [PLAIN, DAEMON_SET]) {
    rule(subject, "the loss of a new pod's node does not reject it", async (start, fixture) => {
      const name = uniqueName('stranded');
      const nodeSelector = { 'own-node': name };
      const tolerations = [{ key: 'node.kubernetes.io/unschedulable', operator: 'Exists' }];
      await Promise.all([1, 2].map(() => addOwnNode(fixture, nodeSelector)));
      // A Deployment's stable pods are elsewhere, so that it loses no more than its maxUnavailable.
      const template = templateOf(name, 'v1', subject === DAEMON_SET ? { nodeSelector } : {});
      const replicas = subject === DAEMON_SET ? 2 : 4;
      const app = await start({ name, replicas, spec: { template }, policy: PATIENT });
      await app.workload.patch({ spec: { template: templateOf(name, 'v2', { nodeSelector, tolerations }) } });
      const release = await app.policy.release(1);
      await release.reason('Soaking');

      const lost = (await app.workload.someOn('v2')).spec.nodeName!;
      await loseNode(fixture, lost);
      await outlastsDeadline(app, release);
      await fixture.sandbox.removeSimulatedNode(lost);
      await isPromoted(app, subject === DAEMON_SET ? 1 : 4);
    });
  }

  for (const subject of [PLAIN, ORDERED_SET]) {
    rule(subject, 'an outage that makes the stable pods unready too does not reject it', async (start) => {
      const app = await start({ policy: PATIENT });
      const { workload } = app;
      await workload.change('v2');
      const release = await app.policy.release(1);
      await release.reason('Soaking');
      await app.isSplit();

      const all = workload.pods();
      await Promise.all(all.map((pod) => workload.setReady(pod, false)));
      await eventually('no pod to be ready', () => !workload.pods().some(isPodReady));
      await outlastsDeadline(app, release);
      await Promise.all(workload.pods().map((pod) => workload.setReady(pod, true)));
      await isPromoted(app, 2);
    });
  }
}
