import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { freePort } from '../../src/sandbox/free-port.js';
import { packageFile } from '../../src/sandbox/sandglass.js';

describe('a port that is handed out', () => {
  it('goes to no other process, though nothing listens on it yet', async () => {
    const port = await freePort();
    const script = "import('./src/sandbox/free-port.ts').then(({ freePort }) => freePort())";
    const other = promisify(execFile)(process.execPath, ['--import', 'tsx', '--eval', script], {
      cwd: packageFile('.'),
      env: { ...process.env, SANDBOX_PORTS: `${port}-${port}` },
    });
    await assert.rejects(other, /found no free port/);
  });
});
