import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import type { Pod } from '../../src/api/core/objects.js';
import { findProgram, realNodeProblem, type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import {
  callCri,
  criId,
  isReady,
  podManifest,
  podWhen,
  processesMentioning,
  startOwner,
  statusOf,
} from './helpers.js';

const SERVE = 'echo hello >/tmp/index.html; echo serving; exec httpd -f -p 8080 -h /tmp';

/** The processes, mounts, files and cgroups that remain of a sandbox and one of its containers. */
function remains(directory: string, containerId: string): string[] {
  const cgroups = ['', 'memory/'].map((controller) => `/sys/fs/cgroup/${controller}k8s.io/${containerId}`);
  return [
    ...processesMentioning(directory),
    ...readFileSync('/proc/mounts', 'utf8')
      .split('\n')
      .filter((mount) => mount.includes(directory)),
    ...[directory, ...cgroups].filter((path) => existsSync(path)),
  ];
}

describe('sandbox with a real node', function () {
  before(function () {
    const problem = realNodeProblem();
    if (!problem) return;
    assert.ok(!process.env.CI, problem);
    console.log(`    Skipped: ${problem}`);
    this.skip();
  });

  describe('while it runs', () => {
    let sandbox: Sandbox;
    let pod: Pod;
    const inside = async (command: string, ...args: string[]) => {
      const child = sandbox.spawn('test', command, args);
      await child.exited;
      return child.output();
    };

    before(async () => {
      sandbox = await startSandbox({ realNode: true });
      const containers = [
        { name: 'app', image: 'busybox:1.37' },
        { name: 'web', image: 'busybox:1.35', command: ['sh', '-c', SERVE] },
      ];
      await sandbox.apply([podManifest('real', { containers })]);
      pod = await podWhen(sandbox, 'real', isReady);
    });
    after(async () => {
      await sandbox.stop();
      assert.deepEqual(remains(sandbox.directory, criId(pod, 'web')), []);
    });

    it('restarts a container that is stopped through CRI', async () => {
      await callCri(sandbox.nodes[0]!.criEndpoint, 'StopContainer', {
        containerId: criId(pod, 'app'),
        timeout: 30,
      });
      const after = await podWhen(sandbox, 'real', (p) => statusOf(p, 'app')?.restartCount === 1);
      assert.equal(statusOf(after, 'app')?.lastState?.terminated?.exitCode, 0);
      assert.equal(statusOf(after, 'web')?.restartCount, 0);
    });

    it('lets a spawned program reach pods, and has no route out', async () => {
      assert.equal(await inside('busybox', 'wget', '-qO-', `http://${pod.status!.podIP!}:8080`), 'hello\n');
      assert.match(await inside('ip', 'route'), /^10\.244\.0\.0\/16 dev pods [^\n]*\n$/);
    });

    it('signals a spawned program itself', async () => {
      const child = sandbox.spawn('trap', 'sh', ['-c', 'trap "exit 7" TERM; echo $$; sleep 600 & wait']);
      await waitFor('the trap', () => child.output() === `${child.pid}\n`);
      await child.stop();
      assert.equal(await child.exited, 7);
    });

    it('serves kubectl logs and exec, and the kubernetes Service to pods', async () => {
      const kubectl = await findProgram('kubectl');
      assert.equal(await inside(kubectl, 'logs', 'real', '-c', 'web'), 'serving\n');
      const ask =
        'printf "GET / HTTP/1.0\\r\\n\\r\\n" | nc $KUBERNETES_SERVICE_HOST $KUBERNETES_SERVICE_PORT';
      const answer = await inside(kubectl, 'exec', 'real', '-c', 'web', '--', 'sh', '-c', ask);
      assert.match(answer, /HTTP request to an HTTPS server/);
    });
  });

  it('leaves nothing behind when its owner is killed', async () => {
    const { owner, line } = await startOwner('real node');
    const [directory, containerId] = line.split(' containerd://') as [string, string];
    assert.notDeepEqual(processesMentioning(`sleep 600; : ${directory}`), []);
    owner.kill('SIGKILL');
    await waitFor('the clean-up', () => {
      assert.deepEqual(remains(directory, containerId), []);
      return true;
    });
  });
});
