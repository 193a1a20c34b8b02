import assert from 'node:assert/strict';
import { rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import {
  configMaps,
  type Container,
  type LifecycleHandler,
  pods,
  secrets,
} from '../../src/api/core/objects.js';
import { hasPodEnded } from '../../src/domain/core/pod.js';
import { realCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { eventually, passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import {
  createPod,
  createRequest,
  finished,
  IMAGE,
  restartCounts,
  runningPod,
  succeeded,
  trace,
} from './helpers.js';
import { Journal, note, witness } from './journal.js';
import { checkDrain, checkPlainRestart, checkTwoRequests, firstExit } from './shared-checks.js';

const NAMESPACE = 'crr-real-node';

describe('ContainerRecreateRequest on a real node', () => {
  const test = concurrently(8);
  let fixture: Fixture;

  before(async function () {
    const sandbox = await realCluster(this);
    fixture = await new Fixture(sandbox, NAMESPACE).open();
    await Promise.all([fixture.startOperator(), fixture.startAgent(sandbox.realNode!)]);
  });

  after(() => fixture.close());

  /** Restarts a container that has this hook. `killedAfter` is the seconds from its SIGTERM to its end. */
  async function restartWithHook(name: string, app: Container, preStop: LifecycleHandler, grace = 60) {
    const journal = new Journal(fixture.sandbox);
    await createPod(fixture, name, journal.podSpec({ ...app, lifecycle: { preStop } }));
    const versionsUpTo = await trace(fixture, pods, name);
    await createRequest(fixture, name, ['app'], { strategy: { terminationGracePeriodSeconds: grace } });
    await succeeded(fixture, name, ['app']);
    const pod = await fixture.get(pods, name);
    const { finishedAt, exitCode } = firstExit(await versionsUpTo(pod));
    const killedAfter = Date.parse(finishedAt!) / 1000 - journal.timeOf('app term');
    const hookFailures = (await fixture.events(pod.metadata, 'FailedPreStopHook')).map(
      ({ message }) => message,
    );
    // The agent writes it before it starts the hook, whose own first command may be seconds late.
    const [killing] = await fixture.events(pod.metadata, 'Killing');
    const hookTook = journal.timeOf('app term') - Date.parse(killing!.firstTimestamp!) / 1000;
    return { journal, killing, exitCode, hookTook, killedAfter, hookFailures };
  }

  const exec = (script: string) => ({ exec: { command: ['sh', '-c', script] } });
  /** It ignores SIGTERM, so the time until it is killed shows the stop's timeout. */
  const stubborn = witness('app', { onTerm: 'true' });

  function assertBetween(seconds: number, least: number, most: number) {
    assert.ok(seconds >= least && seconds <= most, `${seconds} s is not within ${least} to ${most} s`);
  }

  test('the time that an exec hook takes comes off the stop timeout', async () => {
    const hook = exec(`sleep 8; ${note('hook done')}`);
    const { journal, exitCode, killedAfter, hookFailures } = await restartWithHook(
      'hook',
      stubborn,
      hook,
      18,
    );
    assert.deepEqual(journal.entries(), ['hook done', 'app term']);
    assert.deepEqual({ exitCode, hookFailures }, { exitCode: 137, hookFailures: [] });
    // 10 s, far from both the whole grace period and the least that a stop gets.
    assertBetween(killedAfter, 4, 16);
  });

  test('a hook that hangs is given up after the grace period, and the stop still gets 2 s', async () => {
    const hook = exec(`${note('hook began')}; sleep 600`);
    const { journal, hookTook, killedAfter, hookFailures } = await restartWithHook(
      'hung-hook',
      stubborn,
      hook,
      10,
    );
    assert.deepEqual(journal.entries(), ['hook began', 'app term']);
    assertBetween(hookTook, 9, 25);
    assertBetween(killedAfter, 1, 8);
    assert.equal(hookFailures.length, 1);
  });

  test('a gated pod is held unready for the unready grace, then released', () => checkDrain(fixture));

  test('two requests for one pod take turns, and both finish', () => checkTwoRequests(fixture));

  /** Its `app` takes a second to exit, and is not ready again until `letAppBeReady`. */
  async function restartBoth(name: string, orderedRecreate: boolean) {
    const journal = new Journal(fixture.sandbox);
    const app = {
      ...witness('app', { onTerm: `touch /journal/hold; sleep 1; ${note('app exit')}; exit 0` }),
      readinessProbe: { ...exec('test ! -e /journal/hold'), periodSeconds: 1, timeoutSeconds: 10 },
    };
    await createPod(fixture, name, journal.podSpec(app, witness('side')));
    const strategy = { orderedRecreate, terminationGracePeriodSeconds: 60 };
    await createRequest(fixture, name, ['app', 'side'], { strategy });
    return { journal, letAppBeReady: () => rm(join(journal.directory, 'hold')) };
  }

  test('unordered, the next container stops once the first has exited, before it is ready', async () => {
    const { journal, letAppBeReady } = await restartBoth('unordered', false);
    const { status } = await fixture.until(
      containerRecreateRequests,
      'unordered',
      'to restart side',
      (each) => {
        return each.status?.containerRecreateStates?.[1]?.phase === 'Succeeded';
      },
    );
    assert.equal(status?.containerRecreateStates?.[0]?.phase, 'Recreating');
    assert.deepEqual(journal.entries(), ['app term', 'app exit', 'side term']);
    await letAppBeReady();
    await succeeded(fixture, 'unordered', ['app', 'side']);
  });

  test('ordered, the next container stops only once the first has succeeded', async () => {
    const { journal, letAppBeReady } = await restartBoth('ordered', true);
    await fixture.until(containerRecreateRequests, 'ordered', 'to wait for app', ({ status }) => {
      return status?.containerRecreateStates?.[0]?.message === 'waiting for the new container to be ready';
    });
    assert.deepEqual(journal.entries(), ['app term', 'app exit']);
    await letAppBeReady();
    await succeeded(fixture, 'ordered', ['app', 'side']);
    assert.deepEqual(await restartCounts(fixture, 'ordered'), { app: 1, side: 1 });
  });

  test('the named container restarts in place, and its neighbour does not', () => checkPlainRestart(fixture));

  test('with no grace the hook is skipped, and the stop still gets 2 s', async () => {
    const { journal, killedAfter } = await restartWithHook('no-grace', stubborn, exec(note('hook ran')), 0);
    assert.deepEqual(journal.entries(), ['app term']);
    assertBetween(killedAfter, 1, 8);
  });

  test("an httpGet hook reaches the pod's named port, and is answered before the stop", async () => {
    // Its answer ends lines with a bare LF, as shell scripts do and the kubelet accepts.
    const cgi = `#!/bin/sh\nsleep 1\n${note('hook $QUERY_STRING')}\necho Content-Type: text/plain\necho\n`;
    const install = 'mkdir -p /www/cgi-bin; echo "$CGI" >/www/cgi-bin/bye; chmod +x /www/cgi-bin/bye';
    const app = {
      ...witness('app', { onStart: `${install}; httpd -p 8080 -h /www` }),
      env: [{ name: 'CGI', value: cgi }],
      ports: [{ name: 'web', containerPort: 8080 }],
      readinessProbe: { tcpSocket: { port: 'web' }, periodSeconds: 1 },
    };
    const hook = { httpGet: { port: 'web', path: '/cgi-bin/bye?why=restart' } };
    const { journal, hookFailures } = await restartWithHook('http-hook', app, hook);
    assert.deepEqual(journal.entries(), ['hook why=restart', 'app term']);
    assert.deepEqual(hookFailures, []);
  });

  test('a sleep hook delays the stop', async () => {
    const hook = { sleep: { seconds: 4 } };
    const { killing, hookTook, hookFailures } = await restartWithHook('sleep-hook', witness('app'), hook);
    assert.equal(killing?.message, 'Stopping container app by ContainerRecreateRequest sleep-hook');
    assertBetween(hookTook, 3, 25);
    assert.deepEqual(hookFailures, []);
  });

  test('a hook that fails is reported, and the request still succeeds', async () => {
    const { hookFailures } = await restartWithHook('failing-hook', witness('app'), exec('exit 3'));
    assert.deepEqual(hookFailures, ['preStop hook of container app failed: its command exited with 3']);
  });

  const MOUNTS = [
    ['a ConfigMap by subPath', 'by-path', configMaps, { mountPath: '/settings/colour', subPath: 'colour' }],
    ['a Secret by subPath', 'secret-by-path', secrets, { mountPath: '/settings/colour', subPath: 'colour' }],
    ['a whole ConfigMap', 'whole', configMaps, { mountPath: '/settings' }],
  ] as const;
  for (const [what, name, resource, mount] of MOUNTS) {
    test(`a container that mounts ${what} starts at once on what has just been changed`, async () => {
      const dataOf = (colour: string) => ({ colour: resource === secrets ? btoa(colour) : colour });
      await fixture.kube.create(resource, { metadata: { namespace: NAMESPACE, name }, data: dataOf('red') });
      const journal = new Journal(fixture.sandbox);
      const app = witness('app', { onStart: note('$(cat /settings/colour)') });
      const spec = journal.podSpec({ ...app, volumeMounts: [...app.volumeMounts!, { name, ...mount }] });
      const source = resource === secrets ? { secret: { secretName: name } } : { configMap: { name } };
      await createPod(fixture, name, { ...spec, volumes: [...spec.volumes!, { name, ...source }] });
      // The syncs that follow a pod's start would bring the change in by themselves.
      await eventually('the pod to be at rest', () => Date.now() / 1000 > journal.timeOf('red') + 4);

      await fixture.patch(resource, name, { data: dataOf('green') });
      await createRequest(fixture, name, ['app']);
      await succeeded(fixture, name, ['app']);
      assert.deepEqual(await restartCounts(fixture, name), { app: 1 });
      await passes('its start', () => assert.deepEqual(journal.entries(), ['red', 'app term', 'green']));
    });
  }

  test("SidecarTerminator's containers are all stopped for good, and the request says so", async () => {
    const { metadata } = await createPod(fixture, 'never', { restartPolicy: 'Never' });
    const name = `sidecar-termination-${metadata.uid}`;
    const strategy = { forceRecreate: true, failurePolicy: 'Ignore' };
    await createRequest(fixture, name, ['app', 'side'], { podName: 'never', strategy });
    const { status } = await finished(fixture, name);
    assert.match(status!.message!, /app failed: .*will not restart.*side failed: .*will not restart/);
    const states = status?.containerRecreateStates?.map(
      ({ phase, isKilled }) => `${phase} ${String(isKilled)}`,
    );
    assert.deepEqual(states, ['Failed true', 'Failed true']);
    await fixture.until(pods, 'never', 'to end', hasPodEnded);
  });

  test('a native sidecar restarts, and an ordinary init container is refused', async () => {
    const initContainers = [
      { name: 'setup', ...IMAGE, command: ['true'] },
      { name: 'proxy', ...IMAGE, restartPolicy: 'Always' },
    ];
    await createPod(fixture, 'sidecar', { initContainers, containers: [{ name: 'app', ...IMAGE }] });
    await createRequest(fixture, 'sidecar', ['proxy']);
    await createRequest(fixture, 'init', ['setup'], { podName: 'sidecar' });
    await succeeded(fixture, 'sidecar', ['proxy']);
    const { status } = await finished(fixture, 'init');
    assert.equal(status?.message, 'not found setup containerStatus in Pod Status');
    assert.deepEqual(await restartCounts(fixture, 'sidecar'), { setup: 0, proxy: 1, app: 0 });
  });

  test("a static pod's container restarts, though the runtime knows the pod by another UID", async () => {
    const { name: node, staticPodDirectory } = fixture.sandbox.realNode!;
    const spec = { containers: ['app', 'side'].map((name) => ({ name, ...IMAGE })) };
    const manifest = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { namespace: NAMESPACE, name: 'static' },
      spec,
    };
    // The kubelet skips hidden files, so it never reads half a manifest.
    const [draft, file] = [join(staticPodDirectory, '.crr.json'), join(staticPodDirectory, 'crr.json')];
    await writeFile(draft, JSON.stringify(manifest));
    await rename(draft, file);
    fixture.defer(() => rm(file));

    const name = `static-${node}`;
    await runningPod(fixture, name);
    await createRequest(fixture, name, ['app']);
    await succeeded(fixture, name, ['app']);
    assert.deepEqual(await restartCounts(fixture, name), { app: 1, side: 0 });
  });
});
