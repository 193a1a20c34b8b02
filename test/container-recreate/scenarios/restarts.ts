import assert from 'node:assert/strict';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from './fixture/fixture.js';
import { TestPod } from './fixture/pod.js';
import { BOTH, filledIn, restarted, submit } from './fixture/request.js';

const STOP_ERROR = /^kill container error: .*device busy/;

export function restarts(scenario: Scenario): void {
  scenario('minStartedSeconds counts from the start of the newest replacement', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    await pod.keepAppUnready(true);
    const request = await submit(pod, { strategy: { minStartedSeconds: 10 } });
    const { at } = await eventually('the stop', () => pod.stops()[0]);
    await pod.restarted('app', 1);
    await eventually('the replacement to be 5 s old', () => Date.now() > at + 5000);
    const crashedAt = Date.now();
    await pod.crash('app');
    await pod.keepAppUnready(false);
    await request.succeeds();

    const success = request.history.versions.find((object) => object.status?.completionTime);
    assert.ok(request.history.seenAt.get(success!)! >= crashedAt + 10_000);
    assert.deepEqual(pod.stopped(), ['app']);
  });

  scenario('unordered: side is stopped after app exits and before it is ready', async (fixture) => {
    const pod = await TestPod.ready(fixture, { behaviour: { 'stop-after.app': '500' } });
    await pod.keepAppUnready(true);
    const request = await submit(pod, { containers: BOTH });
    const side = await eventually('side to be stopped', () => pod.stops('side')[0]);
    assert.ok(side.at >= pod.stops('app')[0]!.endedAt!);
    await request.awaitsReadiness();
    await pod.keepAppUnready(false);
    await request.succeeds([restarted('app'), restarted('side')]);
  });

  scenario('ordered: side is stopped only once app has succeeded', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    await pod.keepAppUnready(true);
    const request = await submit(pod, { containers: BOTH, strategy: { orderedRecreate: true } });
    await request.awaitsReadiness();
    const readyAt = Date.now();
    await pod.keepAppUnready(false);
    await request.succeeds([restarted('app'), restarted('side')]);

    assert.ok(pod.stops('side')[0]!.at >= readyAt);
    const states = request.history.versions.map((object) => object.status?.containerRecreateStates);
    assert.equal(states.find((each) => each?.[1]?.message)?.[0]?.phase, 'Succeeded');
  });

  scenario('under Fail, a failed stop ends the request and names the container', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    pod.node.onStop(pod.ref.uid, 'app', { error: 'device busy' });
    const request = await submit(pod, { containers: BOTH });
    const { message = '', containerRecreateStates: [app, side] = [] } = await request.finished();
    assert.deepEqual([app?.phase, app?.isKilled], ['Failed', undefined]);
    assert.match(app?.message ?? '', STOP_ERROR);
    assert.deepEqual(side, { name: 'side', phase: 'Pending' });
    assert.match(message, /^container app failed/);
    assert.deepEqual(pod.stopped(), ['app']);
    const event = await request.event('Failed');
    assert.deepEqual([event.type, event.message], ['Warning', message]);
  });

  scenario('a stop that a busy runtime answers long after its timeout succeeds', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    pod.node.onStop(pod.ref.uid, 'app', {
      async afterStop({ at, timeoutSeconds }) {
        await eventually('the answer to be 7 s late', () => Date.now() > at + (timeoutSeconds + 7) * 1000);
      },
    });
    const request = await submit(pod, { strategy: { terminationGracePeriodSeconds: 2 } });
    assert.deepEqual((await request.finished()).containerRecreateStates, [restarted('app')]);
  });

  scenario('a request that a later container fails no longer waits for an earlier one', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    await pod.keepAppUnready(true);
    pod.node.onStop(pod.ref.uid, 'side', { error: 'device busy' });
    const { containerRecreateStates } = await (await submit(pod, { containers: BOTH })).finished();
    assert.deepEqual(containerRecreateStates?.[0], { name: 'app', phase: 'Recreating', isKilled: true });
  });

  for (const failurePolicy of ['Ignore', 'ignore']) {
    scenario(`under ${failurePolicy}, the next container is still restarted`, async (fixture) => {
      const pod = await TestPod.ready(fixture);
      pod.node.onStop(pod.ref.uid, 'app', { error: 'device busy' });
      const request = await submit(pod, { containers: BOTH, strategy: { failurePolicy } });
      const { message = '', containerRecreateStates: [app, side] = [] } = await request.finished();
      assert.match(app?.message ?? '', STOP_ERROR);
      assert.deepEqual(side, restarted('side'));
      assert.match(message, /^container app failed/);
      assert.equal((await request.read())?.spec?.strategy?.failurePolicy, 'Ignore');
    });
  }

  scenario('a container that has restarted since the baseline is stopped only if forced', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const stale = await filledIn(pod);
    await pod.crash('app');
    await (await submit(pod, stale)).succeeds([{ name: 'app', phase: 'Succeeded' }]);
    assert.deepEqual(pod.stopped(), []);

    await (await submit(pod, { ...stale, strategy: { forceRecreate: true } })).succeeds();
    assert.deepEqual(pod.stopped(), ['app']);
  });

  scenario('a forced request that finds its container exited accepts the next one', async (fixture) => {
    const pod = await TestPod.ready(fixture, { behaviour: { 'restart-after.app': '3600000' } });
    const options = await filledIn(pod);
    pod.node.crash(pod.ref.uid, 'app');
    const request = await submit(pod, { ...options, strategy: { forceRecreate: true } });
    await request.history.until(
      'the agent to find app exited',
      ({ status }) => status?.containerRecreateStates?.[0]?.phase === 'Recreating',
    );
    await pod.behave({ 'restart-after.app': '0' });
    await request.succeeds([{ name: 'app', phase: 'Succeeded' }]);
    assert.deepEqual(pod.stopped(), []);
  });

  for (const restartPolicy of ['Never', 'OnFailure']) {
    scenario(
      `under ${restartPolicy}, SidecarTerminator's are all stopped and said not to restart`,
      async (fixture) => {
        const pod = await TestPod.ready(fixture, { spec: { restartPolicy } });
        const strategy = { forceRecreate: true, failurePolicy: 'Ignore' };
        const metadata = { name: `sidecar-termination-${pod.ref.uid}` };
        const request = await submit(pod, { metadata, containers: BOTH, strategy });
        const { message = '', containerRecreateStates = [] } = await request.finished();
        assert.deepEqual(pod.stopped(), ['app', 'side']);
        assert.match(message, /app failed: .*will not restart.*side failed: .*will not restart/);
        assert.deepEqual(
          containerRecreateStates.map(({ phase, isKilled }) => ({ phase, isKilled })),
          BOTH.map(() => ({ phase: 'Failed', isKilled: true })),
        );
      },
    );
  }

  scenario('Events name the request, and the old and new containers', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const before = await pod.container('app');
    const request = await submit(pod);
    const outcome = await request.event('Succeeded');
    const after = await pod.container('app');
    assert.equal(outcome.message, `Restarted app (${before.containerID} is now ${after.containerID})`);
    const { type, message } = await fixture.event(pod.ref, 'Killing');
    assert.equal(type, 'Normal');
    assert.equal(message, `Stopping container app by ContainerRecreateRequest ${request.ref.name}`);
  });
}
