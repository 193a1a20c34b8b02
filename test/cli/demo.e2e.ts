import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../src/sandbox/free-port.js';
import { sandglass } from './run.js';

describe('sandglass demo --once', () => {
  it("exits with 0, cleans up, and neither uses nor changes the user's settings", async () => {
    const directory = await mkdtemp(join(tmpdir(), 'sandglass-test-'));
    const KUBECONFIG = join(directory, 'config');
    try {
      await writeFile(KUBECONFIG, 'not: [a kubeconfig');
      const env = { KUBECONFIG, TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` };
      const { code, stdout, stderr } = await sandglass(['demo', '--once'], env, 570_000);
      assert.equal(code, 0, stdout + stderr);
      assert.match(stdout, /Every example ended as it should/);
      assert.match(stdout, /^application: BatchRelease .*░/m);
      assert.match(stdout, /was sent dev\.sandglass\.rolled-back:\n +target +Deployment\/shop\n/);
      assert.equal(existsSync(/^Kubeconfig: +(.+)$/m.exec(stdout)![1]!), false);
      assert.deepEqual(
        [await readdir(directory), await readFile(KUBECONFIG, 'utf8')],
        [['config'], 'not: [a kubeconfig'],
      );
    } finally {
      await rm(directory, { recursive: true });
    }
  });
});
