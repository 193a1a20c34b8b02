import assert from 'node:assert/strict';
import { completed, containerRecreate } from '../../src/resources/container-recreate/lifecycle.js';
import { readRecord } from '../../src/resources/container-recreate/plan.js';
import {
  Annotation,
  containerRecreateRequests,
  Label,
  READINESS_GATE,
  type Spec,
} from '../../src/resources/container-recreate/wire.js';
import { podCondition } from '../../src/resources/core/pod.js';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/resources/core/time.js';
import { simulatedCluster } from '../support/cluster.js';
import { withTimeSkipping } from '../support/skipping-temporal.js';
import { type Clock, MARGIN_MS } from '../support/time-skipping.js';
import { GATED, Workbench } from './workbench.js';

// No agent runs: each test writes the status that one would.
describe('ContainerRecreateRequest timers', () => {
  let bench: Workbench;

  before(async function () {
    bench = await Workbench.open(await simulatedCluster(this), 'crr-timers');
  });

  after(() => bench.close());

  function test(title: string, body: (clock: Clock) => Promise<void>) {
    it(title, () => withTimeSkipping(bench.sandbox, body));
  }

  async function create(name: string, spec?: Partial<Spec>) {
    await bench.createPod(name, GATED);
    return bench.createRequest(name, ['app'], spec);
  }

  /** A request that the agent has just taken. */
  async function startRecreating(clock: Clock, name: string, spec?: Partial<Spec>) {
    const request = await create(name, spec);
    const run = await clock.start(containerRecreate, request);
    await bench.setStatus(name, { phase: 'Recreating' });
    await run.wake();
    return { request, run };
  }

  const gateOf = async (name: string) => podCondition(await bench.pod(name), READINESS_GATE)?.status;

  async function assertEnded(name: string, message: string) {
    const { status, metadata } = await bench.request(name);
    assert.deepEqual([status?.phase, status?.message], ['Completed', message]);
    assert.deepEqual(status?.containerRecreateStates, [{ name: 'app', phase: 'Failed', message }]);
    assert.equal(metadata.labels?.[Label.active], undefined);
  }

  test('17: with no agent, a request ends 60 s after its admission, however late that was', async (clock) => {
    const request = await create('unanswered');
    await clock.advanceTo(Date.now() + HOUR);
    const run = await clock.start(containerRecreate, request);
    const dueAt = readRecord(await bench.request('unanswered'))!.admittedAt + 60 * SECOND;

    await clock.justBefore(dueAt);
    assert.equal((await bench.request('unanswered')).status, undefined);

    await clock.justAfter(dueAt);
    await assertEnded('unanswered', 'daemon has not responded for a long time');
    assert.equal(await run.status(), 'FAILED');
  });

  test('18, F3: a deadline of 1 h counts from creation, outlives its run, and releases the pod', async (clock) => {
    const spec = { activeDeadlineSeconds: 3600, strategy: { unreadyGracePeriodSeconds: 30 } };
    const { request, run: first } = await startRecreating(clock, 'late', spec);
    const dueAt = Date.parse(request.metadata.creationTimestamp) + HOUR;
    await clock.advanceTo(dueAt - 20 * MINUTE);
    await first.handle.terminate();
    const run = await clock.start(containerRecreate, request);

    await clock.justBefore(dueAt);
    assert.equal((await bench.request('late')).status?.phase, 'Recreating');
    assert.equal(await gateOf('late'), 'False');

    await clock.justAfter(dueAt);
    await assertEnded('late', 'recreating has exceeded the activeDeadlineSeconds');
    assert.equal(await gateOf('late'), 'True');
    assert.equal(await run.status(), 'FAILED');
  });

  test('18: a request that finished unnoticed is not failed when its deadline fires', async (clock) => {
    const { request, run } = await startRecreating(clock, 'unnoticed', { activeDeadlineSeconds: 3600 });
    const dueAt = Date.parse(request.metadata.creationTimestamp) + HOUR;
    await clock.justBefore(dueAt);
    await bench.setStatus('unnoticed', completed(dueAt - MARGIN_MS));

    await clock.justAfter(dueAt);
    assert.equal((await bench.request('unnoticed')).status?.message, undefined);
    assert.equal(await run.status(), 'COMPLETED');
  });

  test('19: a TTL of 30 days counts from completion, and a request without one stays', async (clock) => {
    const expiring = await startRecreating(clock, 'expiring', { ttlSecondsAfterFinished: 30 * 86_400 });
    const kept = await startRecreating(clock, 'kept');
    await clock.advanceTo(Date.now() + HOUR);
    const status = completed(await clock.now());
    for (const { request, run } of [expiring, kept]) {
      await bench.setStatus(request.metadata.name, status);
      await run.wake();
    }
    const dueAt = Date.parse(status.completionTime!) + 30 * DAY;
    const find = ({ request }: typeof kept) =>
      bench.sandbox.kube.find(containerRecreateRequests, request.metadata);

    await clock.justBefore(dueAt);
    assert.ok(await find(expiring));

    await clock.justAfter(dueAt);
    assert.equal(await find(expiring), undefined);
    assert.ok(await find(kept));
    assert.deepEqual([await expiring.run.status(), await kept.run.status()], ['COMPLETED', 'COMPLETED']);
  });

  test('11: an unready grace of 10 min counts from the stamp, and is no stall', async (clock) => {
    const spec = { strategy: { unreadyGracePeriodSeconds: 600 } };
    const { request, run } = await startRecreating(clock, 'draining', spec);
    const stamp = async () => (await bench.request('draining')).metadata.annotations![Annotation.drainStamp]!;
    const stamped = await stamp();
    const dueAt = Date.parse(stamped) + 10 * MINUTE;

    await clock.justBefore(dueAt);
    assert.deepEqual(await run.timers(), ['Let traffic drain from pod draining']);

    await clock.justAfter(dueAt);
    assert.deepEqual(await run.timers(), ['Wait for app to restart']);
    assert.deepEqual([await stamp(), await gateOf('draining')], [stamped, 'False']);
    assert.deepEqual(await bench.events(request, 'Stalled'), []);
  });

  test('F13: a stall is reported once, 2 min after the grace period, and never ends the request', async (clock) => {
    const spec = { strategy: { terminationGracePeriodSeconds: 30 } };
    const request = await create('stalled', spec);
    const run = await clock.start(containerRecreate, request);
    await bench.setStatus('stalled', { phase: 'Recreating' });
    // The stall counts from some moment within this wake-up.
    const earliest = (await clock.now()) + 150 * SECOND;
    await run.wake();
    const latest = (await clock.now()) + 150 * SECOND;

    await clock.justBefore(earliest);
    assert.deepEqual(await bench.events(request, 'Stalled'), []);

    await clock.justAfter(latest);
    const [warning] = await bench.events(request, 'Stalled');
    assert.equal(warning?.type, 'Warning');
    assert.match(warning.message!, /^Still waiting for app to restart after 2m30s\. Check the agent on node/);

    await clock.advanceTo(latest + 7 * DAY);
    assert.equal((await bench.events(request, 'Stalled')).length, 1);
    assert.equal((await bench.request('stalled')).status?.phase, 'Recreating');
    assert.equal(await run.status(), 'RUNNING');
  });
});
