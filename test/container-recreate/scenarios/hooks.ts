import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { LifecycleHandler } from '../../../src/api/core/objects.js';
import type { RestartFixture, Scenario } from './fixture/fixture.js';
import { execHook, TestPod } from './fixture/pod.js';
import { submit } from './fixture/request.js';

/** Restarts `app`. The hook starts after the Killing Event is written, so `elapsed` is never too short. */
async function restart(pod: TestPod, terminationGracePeriodSeconds = 10) {
  await (await submit(pod, { strategy: { terminationGracePeriodSeconds } })).succeeds();
  const killing = pod.fixture.agentApi.writes.find(
    ({ body }) => body.includes('"Killing"') && body.includes(pod.ref.uid),
  );
  const stop = pod.stops()[0]!;
  return { ...stop, elapsed: stop.at - killing!.at };
}

function podWithHook(fixture: RestartFixture, preStop: LifecycleHandler, containerPort = 80) {
  return TestPod.ready(fixture, {
    app: { lifecycle: { preStop }, ports: [{ name: 'admin', containerPort }] },
  });
}

/** Answers slowly and with an error, which still counts as delivered. */
async function listen(fixture: RestartFixture, host: string | undefined, port = 0) {
  assert.ok(host);
  const calls: { request: IncomingMessage; answeredAt: number }[] = [];
  const server = createServer((request, response) => {
    setTimeout(() => {
      calls.push({ request, answeredAt: Date.now() });
      response.writeHead(503).end();
    }, 300);
  });
  await once(server.listen(port, host), 'listening');
  fixture.defer(() => server.close());
  return { calls, port: (server.address() as AddressInfo).port };
}

export function hooks(scenario: Scenario): void {
  scenario('a hook that hangs is given the grace period, and the stop 2 s more', async (fixture) => {
    const pod = await TestPod.ready(fixture, { app: execHook('sleep', '600') });
    const { elapsed, timeoutSeconds } = await restart(pod);
    assert.ok(elapsed >= 9990, `stopped after ${elapsed} ms`);
    assert.deepEqual([pod.execs()[0]?.timeoutSeconds, timeoutSeconds], [10, 2]);
    assert.equal((await fixture.event(pod.ref, 'FailedPreStopHook')).type, 'Warning');
  });

  scenario('the time that a hook takes comes off the stop timeout', async (fixture) => {
    const pod = await TestPod.ready(fixture, { app: execHook('sleep', '3') });
    const { elapsed, timeoutSeconds } = await restart(pod);
    // 7, unless a busy machine stretched the hook by whole seconds.
    const least = 10 - Math.floor((elapsed + 10) / 1000);
    assert.ok(timeoutSeconds <= 7 && timeoutSeconds >= least, `${timeoutSeconds}s after ${elapsed} ms`);
  });

  scenario('a grace period of 0 skips the hook and allows 2 s', async (fixture) => {
    const pod = await TestPod.ready(fixture, { app: execHook('true') });
    assert.equal((await restart(pod, 0)).timeoutSeconds, 2);
    assert.deepEqual(pod.execs(), []);
  });

  scenario("an httpGet hook goes to the Pod's IP and named port before the stop", async (fixture) => {
    // The Pod's IP is not known yet. Holding the port on another address keeps it from being handed out.
    const { port } = await listen(fixture, '127.0.0.1');
    const httpGet = {
      port: 'admin',
      path: '/quit?now=1',
      httpHeaders: [{ name: 'X-Why', value: 'restart' }],
    };
    const pod = await podWithHook(fixture, { httpGet }, port);
    const { calls } = await listen(fixture, (await pod.read()).status?.podIP, port);
    const { at } = await restart(pod, 60);
    assert.deepEqual(
      calls.map(({ request }) => [request.url, request.headers['x-why']]),
      [['/quit?now=1', 'restart']],
    );
    assert.ok(calls[0]!.answeredAt <= at);
    assert.deepEqual(await fixture.events(pod.ref, 'FailedPreStopHook'), []);
  });

  scenario('a sleep hook is waited for', async (fixture) => {
    const pod = await podWithHook(fixture, { sleep: { seconds: 2 } });
    assert.ok((await restart(pod)).elapsed >= 1990);
    assert.deepEqual(await fixture.events(pod.ref, 'FailedPreStopHook'), []);
  });

  scenario('a hook that fails gives a Warning, and the request still succeeds', async (fixture) => {
    const failing: [LifecycleHandler, RegExp][] = [
      [{ exec: { command: ['false'] } }, /exited with 1/],
      [{ httpGet: { port: 'unknown' } }, /no port named unknown/],
      [{ tcpSocket: { port: 80 } }, /only exec, httpGet and sleep/],
    ];
    for (const [hook, why] of failing) {
      const pod = await podWithHook(fixture, hook);
      await restart(pod, 60);
      assert.match((await fixture.event(pod.ref, 'FailedPreStopHook')).message ?? '', why);
    }
  });

  scenario("an httpGet host is called only if it is the Pod's or among --hook-hosts", async (fixture) => {
    const listed = await listen(fixture, 'localhost');
    await restart(await podWithHook(fixture, { httpGet: { host: 'localhost', port: listed.port } }), 60);
    assert.equal(listed.calls.length, 1);

    const host = (await (await TestPod.ready(fixture)).read()).status?.podIP;
    const neighbour = await listen(fixture, host);
    const pod = await podWithHook(fixture, { httpGet: { host, port: neighbour.port } });
    await restart(pod);
    assert.match((await fixture.event(pod.ref, 'FailedPreStopHook')).message ?? '', /--hook-hosts/);
    assert.equal(neighbour.calls.length, 0);
  });
}
