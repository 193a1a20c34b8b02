import assert from 'node:assert/strict';
import { readRecord } from '../../src/api/container-recreate/record.js';
import {
  Annotation,
  containerRecreateRequests,
  Label,
  READINESS_GATE,
  type Spec,
} from '../../src/api/container-recreate/wire.js';
import { events, pods } from '../../src/api/core/objects.js';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/api/core/time.js';
import { completed, containerRecreate } from '../../src/domain/container-recreate/lifecycle.js';
import { findContainerStatus, podCondition } from '../../src/domain/core/pod.js';
import { simulatedCluster } from '../support/cluster.js';
import { together } from '../support/concurrently.js';
import { Fixture } from '../support/fixture.js';
import { withTimeSkipping } from '../support/skipping-temporal.js';
import { type Clock, MARGIN_MS } from '../support/time-skipping.js';
import { createPod, createRequest, GATED, readRequest, setStatus } from './helpers.js';

// No agent runs: each test writes the status that one would.
describe('ContainerRecreateRequest timers', () => {
  let fixture: Fixture;
  const inTurn = together('timers', {
    before: async () => (fixture = await new Fixture(await simulatedCluster(), 'crr-timers').open()),
    after: () => fixture.close(),
  });

  function test(title: string, body: (clock: Clock) => Promise<void>) {
    inTurn(title, () => withTimeSkipping(fixture.sandbox, body));
  }

  async function create(name: string, spec?: Partial<Spec>) {
    await createPod(fixture, name, GATED);
    return createRequest(fixture, name, ['app'], spec);
  }

  /** A request that the agent has just taken. */
  async function startRecreating(clock: Clock, name: string, spec?: Partial<Spec>) {
    const request = await create(name, spec);
    const run = await clock.start(containerRecreate, request);
    await setStatus(fixture, name, { phase: 'Recreating' });
    await run.wake();
    return { request, run };
  }

  const gateOf = async (name: string) => podCondition(await fixture.get(pods, name), READINESS_GATE)?.status;

  async function assertEnded(name: string, message: string) {
    const { status, metadata } = await readRequest(fixture, name);
    assert.deepEqual([status?.phase, status?.message], ['Completed', message]);
    assert.deepEqual(status?.containerRecreateStates, [{ name: 'app', phase: 'Failed', message }]);
    assert.equal(metadata.labels?.[Label.active], undefined);
  }

  test('with no agent, a request ends 60 s after its admission, however late that was', async (clock) => {
    const request = await create('unanswered');
    await clock.advanceTo(Date.now() + HOUR);
    const run = await clock.start(containerRecreate, request);
    const dueAt = readRecord(await readRequest(fixture, 'unanswered'))!.admittedAt + 60 * SECOND;

    await clock.justBefore(dueAt);
    assert.equal((await readRequest(fixture, 'unanswered')).status, undefined);

    await clock.justAfter(dueAt);
    await assertEnded('unanswered', 'daemon has not responded for a long time');
    assert.equal(await run.status(), 'FAILED');
  });

  test('a deadline of 1 h counts from creation, outlives its run, and releases the pod', async (clock) => {
    const strategy = { unreadyGracePeriodSeconds: 30, terminationGracePeriodSeconds: 600 };
    const spec = { activeDeadlineSeconds: 3600, strategy };
    const { request, run: first } = await startRecreating(clock, 'late', spec);
    const dueAt = Date.parse(request.metadata.creationTimestamp) + HOUR;
    await clock.advanceTo(dueAt - 20 * MINUTE);
    await first.handle.terminate();
    const run = await clock.start(containerRecreate, request);

    await clock.justBefore(dueAt);
    assert.equal((await readRequest(fixture, 'late')).status?.phase, 'Recreating');
    assert.equal(await gateOf('late'), 'False');

    await clock.justAfter(dueAt);
    assert.equal(await gateOf('late'), 'True');

    // Its agent may have begun a stop, which has the grace period, and 10 s to show.
    const stoppedBy = Date.parse((await readRequest(fixture, 'late')).status!.completionTime!) + 610 * SECOND;
    await clock.justBefore(stoppedBy);
    assert.deepEqual((await readRequest(fixture, 'late')).metadata.finalizers, [
      'sandglass.dev/stop-in-flight',
    ]);
    await clock.justAfter(stoppedBy);
    await assertEnded('late', 'recreating has exceeded the activeDeadlineSeconds');
    assert.equal(await run.status(), 'FAILED');
  });

  test('a request that finished unnoticed is not failed when its deadline fires', async (clock) => {
    const { request, run } = await startRecreating(clock, 'unnoticed', { activeDeadlineSeconds: 3600 });
    const dueAt = Date.parse(request.metadata.creationTimestamp) + HOUR;
    await clock.justBefore(dueAt);
    await setStatus(fixture, 'unnoticed', completed(dueAt - MARGIN_MS));

    await clock.justAfter(dueAt);
    assert.equal((await readRequest(fixture, 'unnoticed')).status?.message, undefined);
    assert.equal(await run.status(), 'COMPLETED');
  });

  test('a TTL of 30 days counts from completion, and a request without one stays', async (clock) => {
    const expiring = await startRecreating(clock, 'expiring', { ttlSecondsAfterFinished: 30 * 86_400 });
    const kept = await startRecreating(clock, 'kept');
    await clock.advanceTo(Date.now() + HOUR);
    const status = completed(await clock.now());
    for (const { request, run } of [expiring, kept]) {
      await setStatus(fixture, request.metadata.name, status);
      await run.wake();
    }
    const dueAt = Date.parse(status.completionTime!) + 30 * DAY;
    const find = ({ request }: typeof kept) =>
      fixture.sandbox.kube.find(containerRecreateRequests, request.metadata);

    await clock.justBefore(dueAt);
    assert.ok(await find(expiring));

    await clock.justAfter(dueAt);
    assert.equal(await find(expiring), undefined);
    assert.ok(await find(kept));
    assert.deepEqual([await expiring.run.status(), await kept.run.status()], ['COMPLETED', 'COMPLETED']);
  });

  test('an unready grace of 10 min counts from the stamp, and is no stall', async (clock) => {
    const spec = { strategy: { unreadyGracePeriodSeconds: 600 } };
    const { request, run } = await startRecreating(clock, 'draining', spec);
    const stamp = async () =>
      (await readRequest(fixture, 'draining')).metadata.annotations![Annotation.drainStamp]!;
    const stamped = await stamp();
    const dueAt = Date.parse(stamped) + 10 * MINUTE;

    await clock.justBefore(dueAt);
    assert.deepEqual(await run.timers(), ['Let traffic drain from pod draining']);

    await clock.justAfter(dueAt);
    assert.deepEqual(await run.timers(), ['Wait for app to restart']);
    assert.deepEqual([await stamp(), await gateOf('draining')], [stamped, 'False']);
    assert.deepEqual(await fixture.events(request.metadata, 'Stalled'), []);
  });

  test("a stall that is not the agent's, and the deadline after it, give the kubelet's reason", async (clock) => {
    const { request, run } = await startRecreating(clock, 'probed', { activeDeadlineSeconds: 3600 });
    const annotations = { 'sandbox.sandglass.dev/unready': 'true' };
    const { metadata, spec } = await fixture.patch(pods, 'probed', { metadata: { annotations } });
    fixture.sandbox.simulated.find(({ name }) => name === spec.nodeName)!.crash(metadata.uid, 'app');
    await fixture.until(pods, 'probed', 'to have a new app that is not ready', (pod) => {
      const { restartCount, ready, state } = findContainerStatus(pod, 'app')!;
      return restartCount === 1 && state?.running && !ready;
    });
    const { namespace, name, uid } = metadata;
    const probe = { type: 'Warning', reason: 'Unhealthy', message: 'Readiness probe failed: 503' };
    await fixture.kube.create(events, {
      metadata: { namespace, name },
      involvedObject: { namespace, uid },
      ...probe,
    });
    await run.wake();

    await clock.advanceTo((await clock.now()) + 10 * MINUTE);
    await clock.justAfter(Date.parse(request.metadata.creationTimestamp) + HOUR);
    for (const reason of ['Stalled', 'Failed']) {
      const [{ message = '' } = {}] = await fixture.events(request.metadata, reason);
      assert.match(message, /container app is not ready: Readiness probe failed: 503/);
      assert.doesNotMatch(message, /agent/);
    }
  });

  test('a stall is reported once, 2 min after the grace period, and never ends the request', async (clock) => {
    const spec = { strategy: { terminationGracePeriodSeconds: 30 } };
    const request = await create('stalled', spec);
    const run = await clock.start(containerRecreate, request);
    await setStatus(fixture, 'stalled', { phase: 'Recreating' });
    // The stall counts from some moment within this wake-up.
    const earliest = (await clock.now()) + 150 * SECOND;
    await run.wake();
    const latest = (await clock.now()) + 150 * SECOND;

    await clock.justBefore(earliest);
    assert.deepEqual(await fixture.events(request.metadata, 'Stalled'), []);

    await clock.justAfter(latest);
    const [warning] = await fixture.events(request.metadata, 'Stalled');
    assert.equal(warning?.type, 'Warning');
    assert.match(warning.message!, /^Still waiting for app to restart after 2m30s\. Check the agent on node/);

    await clock.advanceTo(latest + 7 * DAY);
    assert.equal((await fixture.events(request.metadata, 'Stalled')).length, 1);
    assert.equal((await readRequest(fixture, 'stalled')).status?.phase, 'Recreating');
    assert.equal(await run.status(), 'RUNNING');
  });
});
