import assert from 'node:assert/strict';
import { MINUTE, SECOND, timestamp } from '../../src/api/core/time.js';
import { readMemory } from '../../src/api/static-pods/record.js';
import { staticPodMonitor } from '../../src/domain/static-pods/kinds.js';
import type { ApiProxy } from '../support/api-proxy.js';
import { simulatedCluster } from '../support/cluster.js';
import { together } from '../support/concurrently.js';
import { Fixture } from '../support/fixture.js';
import { skippingBehindProxy, type SkippingTemporal } from '../support/skipping-temporal.js';
import type { Clock, RequestRun } from '../support/time-skipping.js';
import { failing, HEALTHY, monitored, noted, type PodsByNode, runningSince } from './fixture.js';

const GRACE_MS = 5 * MINUTE;

function stillNotReady(startedAt: number): string {
  return `started at ${timestamp(startedAt).replace('T', ' ').replace('Z', ' +0000 UTC')} is still not ready`;
}

describe('static pod timers', () => {
  let fixture: Fixture;
  let proxy: ApiProxy;
  let temporal: SkippingTemporal;
  let clock: Clock;
  let run: RequestRun;

  const test = together('timers', {
    async before() {
      fixture = await new Fixture(await simulatedCluster(), 'pod-timers').open();
      ({ proxy, temporal } = await skippingBehindProxy(fixture));
      clock = temporal.clock();
    },
    async afterEach() {
      proxy.faults.clear();
      await run.handle.terminate();
      await fixture.clear();
      clock = temporal.clock();
    },
    after: () => fixture.close(),
  });

  async function start(name: string, on: PodsByNode) {
    const made = await monitored(fixture, name, on);
    run = await clock.start(staticPodMonitor, made.monitor.created);
    return made;
  }

  test('an unready container without probes gets its line after 40 s, with no watch event', async () => {
    const { pod, monitor } = await start('slow', { a: {} });
    const startedAt = await clock.now();
    await pod.put('a', { state: runningSince(startedAt) });
    await clock.justBefore(startedAt + 40 * SECOND);
    await monitor.is(HEALTHY);
    await clock.justAfter(startedAt + 40 * SECOND);
    await monitor.is(noted(pod.line('a', stillNotReady(startedAt))));
  });

  test('each container has the allowance of its own probes', async () => {
    const exec = { command: ['true'] };
    const livenessProbe = { exec, initialDelaySeconds: 60, failureThreshold: 3, periodSeconds: 10 };
    const startupProbe = { exec, failureThreshold: 25, periodSeconds: 10 };
    const containers = [{ name: 'z', livenessProbe, startupProbe }, { name: 'a' }];
    const startedAt = await clock.now();
    const { pod, monitor } = await start('probed', { a: { containers, state: runningSince(startedAt) } });
    const line = (name: string) => pod.line('a', stillNotReady(startedAt), name);
    await clock.advanceTo(startedAt + MINUTE);
    await monitor.is(noted(line('a')));
    await clock.justBefore(startedAt + 350 * SECOND);
    await monitor.is(noted(line('a')));
    await clock.justAfter(startedAt + 350 * SECOND);
    await monitor.is(noted(line('a'), line('z')));
  });

  test('a missing pod fails only after its grace period, which outlives the run and the worker', async () => {
    const { pod, monitor } = await start('lost', { a: {}, b: {} });
    const lose = async () => {
      await pod.remove('a');
      await run.wake();
      return readMemory(await monitor.read()).missingSince![pod.node('a')]! + GRACE_MS;
    };
    const forgivenAt = await lose();
    await clock.justBefore(forgivenAt);
    await pod.put('a');
    await clock.justAfter(forgivenAt);
    await monitor.is(HEALTHY);
    assert.deepEqual(await monitor.events(), []);

    const dueAt = await lose();
    await clock.advanceTo(dueAt - 2 * MINUTE);
    await run.handle.terminate();
    run = await clock.start(staticPodMonitor, monitor.created);
    await clock.justBefore(dueAt);
    await monitor.is(HEALTHY);
    await temporal.miss(dueAt, SECOND);
    await run.idle();
    await monitor.is(failing(`pods "${pod.podName('a')}" not found`));
    assert.deepEqual(await monitor.events('MissingVersion'), []);
  });

  test('failed reads are reported after 60 s, and forgotten when one succeeds', async () => {
    const { monitor } = await start('unread', { a: {} });
    proxy.faults.add(({ path }) => (path.includes('/pods/') ? 500 : undefined));
    await run.wake();
    const dueAt = readMemory(await monitor.read()).unreadableSince! + MINUTE;
    await clock.justBefore(dueAt);
    await monitor.is(HEALTHY);
    await clock.justAfter(dueAt);
    await monitor.is(failing('injected by the test proxy'));
    proxy.faults.clear();
    await clock.justAfter(dueAt + MINUTE);
    await monitor.is(HEALTHY);
  });

  test('MissingVersion is told once, when no node has had a pod for the grace period', async () => {
    const { pod, monitor } = await start('none', { a: undefined, b: undefined });
    const dueAt = readMemory(await monitor.read()).missingSince![pod.node('a')]! + GRACE_MS;
    await clock.justBefore(dueAt);
    assert.deepEqual(await monitor.events(), []);
    await clock.justAfter(dueAt);
    const told = ['Warning MissingVersion: no image found for operand pod'];
    assert.deepEqual(await monitor.events('MissingVersion'), told);
    await run.wake();
    assert.deepEqual(await monitor.events('MissingVersion'), told);
  });

  test('an unready node fails after the grace period', async () => {
    const { pod, monitor } = await start('down', { a: {} });
    const since = await clock.now();
    await pod.setNodeReady('a', 'False', since);
    await clock.justBefore(since + GRACE_MS);
    await monitor.is(HEALTHY);
    await clock.justAfter(since + GRACE_MS);
    await monitor.is(failing('node/down.a is not ready'));
  });
});
