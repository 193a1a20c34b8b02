import assert from 'node:assert/strict';
import { DAY } from '../../src/api/core/time.js';
import type { ApiProxy } from '../support/api-proxy.js';
import { simulatedCluster } from '../support/cluster.js';
import { passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import { skippingBehindProxy, type SkippingTemporal } from '../support/skipping-temporal.js';
import type { Clock, RequestRun } from '../support/time-skipping.js';
import { CRASHING, failing, HEALTHY } from './fixture.js';
import { installOpenShift, openShiftTarget } from './openshift-fixture.js';

// As an Etcd, which ignores its nodes' health: ours have no kubelet, and soon look dead.
describe('static pod state, over a long life', () => {
  let fixture: Fixture;
  let proxy: ApiProxy;
  let temporal: SkippingTemporal;
  let clock: Clock;
  let run: RequestRun;

  before(async () => {
    fixture = await new Fixture(await simulatedCluster()).open();
    fixture.defer(await installOpenShift(fixture.sandbox));
    ({ proxy, temporal } = await skippingBehindProxy(fixture, { maxCachedWorkflows: 10 }));
  });
  beforeEach(() => {
    clock = temporal.clock();
  });
  afterEach(async () => {
    await run.handle.terminate();
    await fixture.clear();
  });
  after(() => fixture.close());

  const describeRun = async () => {
    const { runId } = await run.handle.describe();
    return { runId, length: (await run.handle.fetchHistory()).events?.length ?? 0 };
  };

  it('a year of changes is followed across hand-overs, with a bounded history', async () => {
    const { kind, pod, target } = await openShiftTarget(fixture, 'Etcd', { a: {} });
    run = await clock.start(kind, target.created);
    const [began, runs] = [await clock.now(), new Set<string>()];
    for (let month = 1; month <= 12; month++) {
      const state = month % 2 ? CRASHING : undefined;
      await pod.put('a', { state });
      await run.wake();
      await target.is(state ? failing(pod.crashLine('a')) : HEALTHY);
      await clock.advanceTo(began + month * 30.5 * DAY);
      const { runId, length } = await describeRun();
      runs.add(runId);
      assert.ok(length < 550, `${length} events`);
    }
    assert.ok(runs.size > 2, `${runs.size} runs`);
    assert.equal(await run.status(), 'RUNNING');
  });

  it('a change signalled during the last step of a run is seen by the next run', async () => {
    const { kind, pod, target } = await openShiftTarget(fixture, 'Etcd', { a: {} });
    run = await clock.start(kind, target.created);
    const { runId } = await describeRun();
    const signal = () => run.signal();
    // The step has read the pod by now. The signals take the history past its limit, so it is the last.
    proxy.afterWrite.add(async () => {
      proxy.afterWrite.clear();
      await pod.put('a', { state: { waiting: { reason: 'Late' } } });
      await Promise.all(Array.from({ length: 500 }, signal));
    });
    await pod.put('a', { state: CRASHING });
    await signal();
    await target.becomes(failing(pod.line('a', 'is waiting: Late: ')));
    // A step that Temporal takes for dead runs again, and writes this before the hand-over.
    await passes('the hand-over', async () => assert.notEqual((await describeRun()).runId, runId));
  });
});
