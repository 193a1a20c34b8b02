import assert from 'node:assert/strict';
import { pods } from '../../../src/api/core/objects.js';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from './fixture/fixture.js';
import { execHook, TestPod } from './fixture/pod.js';
import { BOTH, DEADLINE_EXCEEDED, restarted, submit, type TestRequest } from './fixture/request.js';

function failed(name: string, message: string) {
  return { name, phase: 'Failed', message };
}

/** The agent serves a Pod's requests in turn, so once this one is done it is done with all earlier ones. */
async function assertOnlyALaterRequestStops(pod: TestPod) {
  const strategy = { forceRecreate: true, terminationGracePeriodSeconds: 0 };
  await (await submit(pod, { strategy })).succeeds();
  assert.deepEqual(pod.stopped(), ['app']);
}

async function assertEndsAtDeadline(pod: TestPod, request: TestRequest, seconds: number) {
  const status = await request.finished();
  assert.equal(status.message, DEADLINE_EXCEEDED);
  assert.deepEqual(
    status.containerRecreateStates,
    BOTH.map(({ name }) => failed(name, DEADLINE_EXCEEDED)),
  );
  const { metadata } = await request.released();
  assert.ok(Date.parse(status.completionTime!) >= Date.parse(metadata.creationTimestamp) + seconds * 1000);
  assert.equal((await pod.gate()).status, 'True');
  await assertOnlyALaterRequestStops(pod);
  assert.deepEqual((await request.read())?.status, status);
}

export function outcomes(scenario: Scenario): void {
  scenario('a request that no agent takes ends after 60 s, and a late agent leaves it', async (fixture) => {
    const message = 'daemon has not responded for a long time';
    const pod = await TestPod.ready(fixture, { node: await fixture.addNode() });
    const submittedAt = Date.now();
    const request = await submit(pod);
    await request.admitted();
    const status = await request.finished();
    assert.ok(Date.now() >= submittedAt + 60_000);
    assert.deepEqual([status.message, status.containerRecreateStates], [message, [failed('app', message)]]);

    await fixture.startAgent(pod.node);
    await assertOnlyALaterRequestStops(pod);
  });

  const drained = { containers: BOTH, strategy: { unreadyGracePeriodSeconds: 0 } };

  // On a busy machine 3 s can pass before the hook starts. The longer case is sure to end during it.
  scenario('a deadline that passes during the hook prevents the stop', async (fixture) => {
    const pod = await TestPod.ready(fixture, {
      gated: true,
      app: execHook('sleep', '40'),
      spec: { terminationGracePeriodSeconds: 60 },
    });
    await assertEndsAtDeadline(pod, await submit(pod, { ...drained, activeDeadlineSeconds: 40 }), 40);
    assert.equal(pod.execs().length, 1);
    await pod.backInService();
  });

  scenario('the deadline fails every container, releases the Pod and is final', async (fixture) => {
    const pod = await TestPod.ready(fixture, { gated: true, app: execHook('sleep', '8') });
    await assertEndsAtDeadline(pod, await submit(pod, { ...drained, activeDeadlineSeconds: 3 }), 3);
  });

  for (const replaced of [false, true]) {
    scenario(`a request ends when its Pod is ${replaced ? 'replaced' : 'deleted'}`, async (fixture) => {
      const pod = await TestPod.ready(fixture, { gated: true });
      await pod.keepAppUnready(true);
      const strategy = { orderedRecreate: true, unreadyGracePeriodSeconds: 0 };
      const request = await submit(pod, { containers: BOTH, strategy });
      await request.awaitsReadiness();
      await fixture.kube.delete(pods, pod.ref, { graceSeconds: replaced ? 0 : undefined });
      const successor = replaced && (await TestPod.ready(fixture, { name: pod.ref.name, gated: true }));

      const { status } = await request.tidied();
      assert.equal(status?.message, 'pod has gone');
      assert.deepEqual(status.containerRecreateStates, [
        { ...failed('app', 'pod has gone'), isKilled: true },
        failed('side', 'pod has gone'),
      ]);
      if (!successor) return;
      assert.deepEqual(successor.stopped(), []);
      assert.deepEqual(await successor.gate(), { status: 'True', message: undefined });
    });
  }

  scenario('the TTL deletes that very request, and no other', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const older = await submit(pod, { ttlSecondsAfterFinished: 3 });
    await older.finished();
    await older.delete();
    const namesake = await submit(pod, { metadata: { name: older.ref.name } });
    await namesake.succeeds();

    const expiring = await submit(pod, { ttlSecondsAfterFinished: 3 });
    const { completionTime = '' } = await expiring.finished();
    assert.ok((await expiring.gone()) >= Date.parse(completionTime) + 3000);
    await Promise.all([older.workflowEnding(), namesake.workflowEnding()]);
    assert.ok(await namesake.read());
  });

  scenario('the TTL applies to a refused request too', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const request = await submit(pod, { podName: 'absent', ttlSecondsAfterFinished: 0 });
    await request.gone();
    assert.equal(request.history.latest?.status?.message, 'no found Pod named absent');
  });

  scenario("kruise-daemon's late write to a finished request is left as it is", async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const request = await submit(pod, { ttlSecondsAfterFinished: 600 });
    await request.tidied();
    const late = [{ ...restarted('app'), phase: 'Recreating' }];
    const { status } = await request.edit({ status: { containerRecreateStates: late } }, 'status');
    await request.edit({ spec: { ttlSecondsAfterFinished: 0 } });
    await eventually('the shorter TTL', () => request.history.goneAt);
    assert.deepEqual(request.history.latest?.status, status);
    assert.deepEqual(pod.stopped(), ['app']);
  });
}
