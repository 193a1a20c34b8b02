import assert from 'node:assert/strict';
import { events, pods } from '../../src/api/core/objects.js';
import { HOUR } from '../../src/api/core/time.js';
import { RECORD } from '../../src/api/static-pods/wire.js';
import { SYSTEM_NAMESPACE } from '../../src/sandbox/sandglass.js';
import type { ApiProxy, Fault } from '../support/api-proxy.js';
import { simulatedCluster } from '../support/cluster.js';
import { together } from '../support/concurrently.js';
import { passes } from '../support/eventually.js';
import { Fixture, type Scenario } from '../support/fixture.js';
import { ON_ANY_PORT, probesUrlOf } from '../support/probes.js';
import { CRASHING, createMonitor, failing, HEALTHY, monitored, NEW, noted, OLD, REFUSED } from './fixture.js';
import { runPasses } from './passes.js';

const MULTIPLE = `Normal MultipleVersions: multiple versions found, probably in transition: ${OLD},${NEW}`;

describe('StaticPodMonitor', () => {
  let shared: Fixture;
  let proxy: ApiProxy;
  let probesUrl: string;

  const concurrent = together('operators', {
    limit: 4,
    async before() {
      shared = await new Fixture(await simulatedCluster(), 'monitors').open();
      proxy = await shared.startProxy();
      const operator = await shared.startOperator({
        args: [...ON_ANY_PORT, '--kinds', 'StaticPodMonitor'],
        env: { KUBECONFIG: proxy.kubeconfig },
      });
      probesUrl = probesUrlOf(operator);
    },
    after: () => shared.close(),
  });
  // Each deletes its monitors, since every change to a node wakes them all.
  const test: Scenario = (title, body) =>
    concurrent(title, () => new Fixture(shared.sandbox, shared.namespace).use(body));

  test('ready pods give False with no reason, the version, and each node', async (fixture) => {
    const { pod, monitor } = await monitored(
      fixture,
      'ready',
      { a: {}, b: {}, c: {} },
      { expectedImage: OLD },
    );
    await monitor.becomes(HEALTHY);
    await monitor.shows('versions', [{ name: 'ready', version: '1.0' }]);
    await monitor.shows('ready', '3/3');
    await monitor.shows(
      'nodes',
      ['a', 'b', 'c'].map((key) => ({ name: pod.node(key), image: OLD, ready: true })),
    );
    assert.equal((await monitor.read()).metadata.annotations?.[RECORD], undefined);
  });

  test('a crash loop gives True, and the metric follows the condition', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'crash', { a: { state: CRASHING } });
    const gauge = (value: number) =>
      passes('the metric', async () => {
        const lines = (await (await fetch(`${probesUrl}/metrics`)).text()).split('\n');
        const series = 'sandglass_static_pods_degraded{kind="StaticPodMonitor",name="monitors-crash"}';
        assert.equal(
          lines.find((line) => line.startsWith(series)),
          `${series} ${value}`,
        );
      });
    await monitor.becomes(
      failing('pod/crash-crash.a container "c" is waiting: CrashLoopBackOff: back-off 5m0s'),
    );
    await gauge(1);
    await pod.put('a');
    await gauge(0);
  });

  test('PodInitializing gives no line, and ContainerCreating gives True', async (fixture) => {
    const waiting = (reason: string) => ({ state: { waiting: { reason } } });
    const { pod, monitor } = await monitored(fixture, 'waiting', { a: waiting('PodInitializing') });
    await monitor.becomes(HEALTHY);
    await pod.put('a', waiting('ContainerCreating'));
    await monitor.becomes(failing(pod.line('a', 'is waiting: ContainerCreating: ')));
  });

  test('a terminated container has a line, and fails unless it exited with 0', async (fixture) => {
    const ended = (exitCode: number) => ({ state: { terminated: { reason: 'Completed', exitCode } } });
    const { pod, monitor } = await monitored(fixture, 'ended', { a: ended(0) });
    const line = pod.line('a', 'is terminated: Completed: ');
    await monitor.becomes(noted(line));
    await pod.put('a', ended(1));
    await monitor.becomes(failing(line));
  });

  test('a pod that the kubelet has refused fails, though it exited with 0', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'refused', { a: { state: REFUSED.state } });
    await monitor.becomes(noted(pod.line('a', 'is terminated: Completed: ')));
    await pod.put('a', REFUSED);
    await monitor.becomes(failing(...pod.refusedLines('a')));
  });

  test("a container that waits without a message gets the kubelet's warning about the static pod", async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'unmounted', { a: undefined });
    const [{ namespace }, name, uid] = [fixture, pod.podName('a'), 'hash-of-the-manifest'];
    await fixture.create(pods, {
      metadata: { namespace, name, annotations: { 'kubernetes.io/config.mirror': uid } },
      spec: { nodeName: pod.node('a'), containers: [{ name: 'c', image: OLD }] },
    });
    const warning = { type: 'Warning', reason: 'FailedMount', message: '/etc/pki is not a directory' };
    await fixture.create(events, {
      metadata: { namespace, name },
      involvedObject: { namespace, uid },
      ...warning,
    });
    await pod.put('a', { state: { waiting: { reason: 'ContainerCreating' } } });
    await monitor.becomes(
      failing(
        pod.line('a', 'is waiting: ContainerCreating: '),
        `pod/${name} has a warning: FailedMount: ${warning.message}`,
      ),
    );
  });

  test('the transition time moves only with the status, and recovery clears the reason', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'moves', { a: { state: CRASHING }, b: {} });
    await monitor.becomes(failing(pod.crashLine('a')));
    const lastTransitionTime = '2020-01-01T00:00:00Z';
    await monitor.patch(
      { status: { conditions: [{ ...(await monitor.condition()), lastTransitionTime }] } },
      'status',
    );
    await pod.put('b', { state: CRASHING });
    await monitor.becomes(failing(pod.crashLine('a'), pod.crashLine('b')));
    assert.equal((await monitor.condition())?.lastTransitionTime, lastTransitionTime);
    await Promise.all([pod.put('a'), pod.put('b')]);
    await monitor.becomes(HEALTHY);
    assert.notEqual((await monitor.condition())?.lastTransitionTime, lastTransitionTime);
  });

  test('passes that find nothing new write nothing', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'quiet', { a: { state: CRASHING }, b: undefined });
    await monitor.becomes(failing(pod.crashLine('a')));
    await runPasses(fixture, monitor.created);
    const writes = () => proxy.writes.filter(({ path, body }) => (path + body).includes('monitors-quiet'));
    const before = writes();
    assert.ok(before.length > 0);
    await runPasses(fixture, monitor.created, 3);
    assert.deepEqual(writes(), before);
  });

  test('ten passes over two images give one Event, and keep the version', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'mixed', { a: {}, b: {} });
    await monitor.shows('versions', [{ name: 'mixed', version: '1.0' }]);
    await pod.put('a', { image: NEW });
    await runPasses(fixture, monitor.created, 10);
    assert.deepEqual(await monitor.events(), [MULTIPLE]);
    assert.equal((await monitor.read()).status?.versions?.[0]?.version, '1.0');
    await pod.put('b', { image: NEW });
    await monitor.shows('versions', [{ name: 'mixed', version: '2.0' }]);
    await pod.put('b', { image: OLD });
    await passes('the next transition', async () =>
      assert.deepEqual(await monitor.events(), [MULTIPLE, MULTIPLE]),
    );
  });

  test('a pass that loses a race for the object does not tell twice', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'raced', { a: {}, b: {} });
    await monitor.becomes(HEALTHY);
    let refused = 0;
    const counted: Fault = ({ method, path }) => {
      if (method !== 'PATCH' || !path.endsWith('/monitors-raced')) return undefined;
      refused++;
      return 409;
    };
    proxy.faults.add(counted);
    await pod.put('a', { image: NEW });
    await passes('a conflict', () => assert.ok(refused > 0));
    await monitor.patch({ metadata: { labels: { edited: 'yes' } } });
    proxy.faults.delete(counted);
    await runPasses(fixture, monitor.created);
    assert.deepEqual(await monitor.events(), [MULTIPLE]);
  });

  for (const [name, rule, on] of [
    ['other', 'pods on another image', { a: {}, b: {} }],
    ['absent', 'a missing pod', { a: { image: NEW }, b: undefined }],
    ['looping', 'a crash-looping pod', { a: { image: NEW }, b: { image: NEW, state: CRASHING } }],
  ] as const) {
    test(`no version is recorded with ${rule}`, async (fixture) => {
      const { pod, monitor } = await monitored(fixture, name, on, { expectedImage: NEW });
      await monitor.shows('observedGeneration', 1);
      assert.equal((await monitor.read()).status?.versions, undefined);
      await Promise.all([pod.put('a', { image: NEW }), pod.put('b', { image: NEW })]);
      await monitor.shows('versions', [{ name, version: '2.0' }]);
    });
  }

  test('one failed read is retried, and never shows', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'blip', { a: {} });
    await monitor.becomes(HEALTHY);
    await runPasses(fixture, monitor.created);
    const writes = () => proxy.writes.filter(({ path }) => path.endsWith('/monitors-blip/status'));
    const before = writes();
    let reads = 0;
    proxy.faults.add(({ path }) =>
      path.endsWith(`/pods/${pod.podName('a')}`) && ++reads === 1 ? 500 : undefined,
    );
    await runPasses(fixture, monitor.created);
    await passes('the retry', async () => {
      assert.ok(reads > 1);
      assert.equal((await monitor.read()).metadata.annotations?.[RECORD], undefined);
    });
    assert.deepEqual(writes(), before);
  });

  test('the pods follow the nodes', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'follows', { a: {} });
    await monitor.shows('ready', '1/1');
    await pod.addNode('b', { state: CRASHING });
    await monitor.becomes(failing(pod.crashLine('b')));
    await pod.removeNode('b');
    await monitor.becomes(HEALTHY);
    await monitor.shows('ready', '1/1');
  });

  test('an init container fails by waiting or by a non-zero exit', async (fixture) => {
    const state = { waiting: { reason: 'PodInitializing' } };
    const { pod, monitor } = await monitored(fixture, 'init', { a: { state, init: CRASHING } });
    await monitor.becomes(failing(pod.crashLine('a', 'setup')));
    await pod.put('a', { state, init: { terminated: { reason: 'Error', exitCode: 2 } } });
    await monitor.becomes(failing(pod.line('a', 'is terminated: Error: ', 'setup')));
    await pod.put('a', { state, init: { terminated: { reason: 'Completed', exitCode: 0 } } });
    await monitor.becomes(HEALTHY);
  });

  test('a node that has long been unready fails, whatever its pod last said', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'dead', { a: {} });
    await monitor.becomes(HEALTHY);
    await pod.setNodeReady('a', 'Unknown', Date.now() - HOUR);
    await monitor.becomes(failing('node/dead.a is not ready'));
  });

  test('an invalid monitor shows why, holds up no other, and can be corrected', async (fixture) => {
    const invalid = await createMonitor(fixture, 'invalid', { nodeSelector: { 'not a key': 'x' } });
    await passes('the reason', async () => {
      const { status, reason, message = '' } = (await invalid.condition()) ?? {};
      assert.deepEqual([status, reason], ['Unknown', 'InvalidSpec']);
      assert.match(message, /^spec\.nodeSelector: /);
    });
    await passes('its Event', async () => assert.equal((await invalid.events('InvalidSpec')).length, 1));
    await (await monitored(fixture, 'valid', { a: {} })).monitor.becomes(HEALTHY);
    await invalid.patch({ spec: { nodeSelector: { 'not a key': null, key: 'x' } } });
    await invalid.becomes(HEALTHY);
  });

  test('a condition that is removed is put back', async (fixture) => {
    const { pod, monitor } = await monitored(fixture, 'wiped', { a: { state: CRASHING } });
    await monitor.becomes(failing(pod.crashLine('a')));
    await runPasses(fixture, monitor.created);
    await monitor.patch({ status: { conditions: null } }, 'status');
    await monitor.becomes(failing(pod.crashLine('a')));
  });

  test('a monitor of a namespace that is not served is left alone', async (fixture) => {
    const foreign = await createMonitor(fixture, 'foreign', { namespace: SYSTEM_NAMESPACE });
    await (await createMonitor(fixture, 'local')).becomes(HEALTHY);
    assert.equal((await foreign.read()).status, undefined);
  });
});
