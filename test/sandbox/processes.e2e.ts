import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { withoutUserSettings } from '../../src/sandbox/process/environment.js';
import { Workspace } from '../../src/sandbox/process/workspace.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { processesMentioning, startOwner } from './helpers.js';

describe('sandbox processes', () => {
  for (const [event, signal] of [
    ['Ctrl-C', 'SIGINT'],
    ['SIGKILL', 'SIGKILL'],
  ] as const) {
    it(`leaves no process or directory after ${event} of the owner`, async () => {
      const { owner, line: directory } = await startOwner('workspace');
      await waitFor('a grandchild', () => processesMentioning(`tail -f ${directory}`).length > 0);
      process.kill(-owner.pid!, signal);
      await waitFor(
        'the clean-up',
        () => !existsSync(directory) && processesMentioning(directory).length === 0,
      );
    });
  }

  describe('a child', () => {
    let workspace: Workspace;
    beforeEach(() => (workspace = new Workspace()));
    afterEach(() => workspace.close());

    it("has its own process group, out of reach of a terminal's Ctrl-C", () => {
      const { pid } = workspace.spawn('sleeper', 'sleep', ['600']);
      assert.equal(Number(execFileSync('ps', ['-o', 'pgid=', '-p', String(pid)])), pid);
    });

    it('gets the signal that it is stopped with, and has a log of its own', async () => {
      await workspace.spawn('twin', 'echo', ['earlier']).exited;
      const child = workspace.spawn('twin', 'sh', ['-c', 'trap "exit 7" INT; echo up; sleep 600 & wait']);
      await waitFor('the trap', () => child.output() === 'up\n');
      await child.stop('SIGINT');
      assert.equal(await child.exited, 7);
    });

    it('is refused at once if its program does not exist', () => {
      assert.throws(() => workspace.spawn('ghost', 'no-such-program', []), /cannot run no-such-program/);
    });

    it("inherits none of the user's cluster, Temporal or proxy settings", () => {
      const env = { KUBECONFIG: 'a', TEMPORAL_API_KEY: 'b', https_proxy: 'c', ETCD_NAME: 'd', HOME: 'e' };
      assert.deepEqual(withoutUserSettings(env), { HOME: 'e' });
    });
  });

  describe('a start that fails', () => {
    const original = { ...process.env };
    let home: string;
    const fake = (program: string, script: string) =>
      writeFile(join(home, program), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const leftovers = async () => [
      ...(await readdir(home)).filter((name) => name.startsWith('sandglass-')),
      ...processesMentioning(home),
    ];

    beforeEach(async () => {
      home = await mkdtemp(join(tmpdir(), 'fakes-'));
      for (const program of [
        'etcd',
        'kube-apiserver',
        'kube-controller-manager',
        'kube-scheduler',
        'temporal',
      ]) {
        await fake(program, 'sleep 600');
      }
      Object.assign(process.env, { PATH: home + delimiter + original.PATH!, TMPDIR: home });
    });
    afterEach(async () => {
      delete process.env.TMPDIR;
      Object.assign(process.env, original);
      await rm(home, { recursive: true });
    });

    it('names the program that died, and quotes its log', async () => {
      await fake('etcd', 'echo the disk is full >&2; exit 3');
      await assert.rejects(startSandbox(), /etcd exited with code 3 .* Its log ends:\n {2}the disk is full/);
      assert.deepEqual(await leftovers(), []);
    });

    it('ends when it is aborted', async () => {
      const abort = new AbortController();
      const starting = startSandbox({ signal: abort.signal });
      await waitFor('the API server', () => processesMentioning(join(home, 'kube-apiserver')).length > 0);
      abort.abort(new Error('interrupted'));
      await assert.rejects(starting, /^Error: interrupted$/);
      assert.deepEqual(await leftovers(), []);
    });
  });

  it('ends the time-skipping server when its test run is killed', async () => {
    const { owner, line: port } = await startOwner('time-skipping server');
    const servers = () =>
      processesMentioning('temporal-test-server').filter((line) => line.endsWith(` ${port}`));
    assert.notDeepEqual(servers(), []);
    owner.kill('SIGKILL');
    await waitFor('the server to go', () => servers().length === 0);
  });
});
