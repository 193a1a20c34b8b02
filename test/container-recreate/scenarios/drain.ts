import assert from 'node:assert/strict';
import { containerRecreateRequests } from '../../../src/api/container-recreate/wire.js';
import { isPodReady, podCondition } from '../../../src/domain/core/pod.js';
import type { Scenario } from './fixture/fixture.js';
import { GATE, TestPod } from './fixture/pod.js';
import { STOP_IN_FLIGHT, submit, type TestRequest, UNREADY } from './fixture/request.js';

const LIFECYCLE = { userAgent: 'Lifecycle', key: 'preDelete' };

function holder({ ref }: TestRequest) {
  return { userAgent: 'ContainerRecreateRequest', key: `${ref.namespace!}/${ref.name}` };
}

function writesTo({ fixture, ref }: TestPod) {
  return fixture.operatorApi.writes.filter(({ path }) => path.includes(`/pods/${ref.name}`));
}

async function assertStoppedAfterGrace(pod: TestPod, request: TestRequest, seconds: number) {
  const stamp = (await request.stamped()).metadata.annotations?.[UNREADY] ?? '';
  assert.match(stamp, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  assert.ok(pod.stops()[0]!.at >= Date.parse(stamp) + seconds * 1000);
}

export function drain(scenario: Scenario): void {
  scenario('finalizer, condition and stamp come in that order, then the grace', async (fixture) => {
    const pod = await TestPod.ready(fixture, { gated: true });
    const request = await submit(pod, { strategy: { unreadyGracePeriodSeconds: 5 } });
    await request.succeeds();
    await assertStoppedAfterGrace(pod, request, 5);
    await request.tidied();
    await pod.backInService();

    const requests = request.history.versions;
    const finalized = requests.find(({ metadata }) => metadata.finalizers?.includes(UNREADY))!;
    const stamped = requests.find(({ metadata }) => metadata.annotations?.[UNREADY])!;
    const held = pod.history.versions.find((object) => podCondition(object, GATE)?.status === 'False')!;
    // The sandbox has one etcd, so versions can be compared across resources.
    const [first = 0, second = 0, third = 0] = [finalized, held, stamped].map(({ metadata }) =>
      Number(metadata.resourceVersion),
    );
    assert.ok(first < second && second < third);
    assert.deepEqual(stamped.metadata.finalizers, [STOP_IN_FLIGHT, UNREADY]);
    assert.equal(podCondition(held, GATE)?.message, JSON.stringify([holder(request)]));
    const { status, reason } = podCondition(held, 'Ready') ?? {};
    assert.deepEqual([status, reason], ['False', 'ReadinessGatesNotReady']);
  });

  scenario("another holder's entry outlives the drain", async (fixture) => {
    const pod = await TestPod.ready(fixture, { gated: true });
    await pod.keepAppUnready(true);
    const request = await submit(pod, { strategy: { unreadyGracePeriodSeconds: 1 } });
    await request.stamped();
    await pod.setGate('False', JSON.stringify([holder(request), LIFECYCLE]));
    await pod.keepAppUnready(false);
    await request.succeeds();
    await request.tidied();
    assert.deepEqual(await pod.gate(), { status: 'False', message: JSON.stringify([LIFECYCLE]) });
  });

  scenario('without the gate there is the same wait, a Warning and no hold', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const request = await submit(pod, { strategy: { unreadyGracePeriodSeconds: 2 } });
    await request.succeeds();
    await assertStoppedAfterGrace(pod, request, 2);
    await request.tidied();
    assert.equal((await request.event('NoReadinessGate')).type, 'Warning');
    assert.ok(request.history.versions.every((object) => !object.metadata.finalizers?.includes(UNREADY)));
    assert.deepEqual(writesTo(pod), []);
  });

  scenario('a new gate is opened, and one that is False is left alone', async (fixture) => {
    const pod = await TestPod.create(fixture, { gated: true });
    await pod.history.until('the pod to be ready', isPodReady);
    assert.equal((await pod.gate()).status, 'True');

    await pod.setGate('False', '');
    // The operator has seen that change by the time it opens a later Pod's gate.
    await TestPod.ready(fixture, { gated: true });
    assert.equal((await pod.gate()).status, 'False');
    assert.equal(writesTo(pod).length, 1);
  });

  scenario('deleting a draining request releases the Pod and stops nothing', async (fixture) => {
    const pod = await TestPod.ready(fixture, { gated: true });
    const request = await submit(pod, { strategy: { unreadyGracePeriodSeconds: 600 } });
    await request.stamped();
    assert.equal((await pod.gate()).status, 'False');
    await request.delete();
    await pod.backInService();
    assert.equal(await request.workflowEnding(), 'COMPLETED');
    assert.deepEqual(pod.stopped(), []);
  });

  scenario('a drain that ends beyond the calendar still says what it waits for', async (fixture) => {
    const pod = await TestPod.ready(fixture, { gated: true });
    const request = await submit(pod, { strategy: { unreadyGracePeriodSeconds: 10 ** 15 } });
    await request.history.until('the reason', ({ status }) => status?.message?.includes('drain, until'));
    await request.delete();
    await pod.backInService();
  });

  scenario('deleting a request whose agent has died releases the Pod', async (fixture) => {
    const pod = await TestPod.ready(fixture, { gated: true, node: await fixture.addNode() });
    const request = await submit(pod, { strategy: { unreadyGracePeriodSeconds: 0 } });
    await request.admitted();
    await request.edit({ status: { phase: 'Recreating' } }, 'status');
    await request.stamped();
    assert.equal((await pod.gate()).status, 'False');
    await fixture.kube.delete(containerRecreateRequests, request.ref);
    await pod.backInService();
  });
}
