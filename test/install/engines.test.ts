import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT, run } from './support.js';

describe('the lock file', () => {
  it('has only packages that support this version of Node', async () => {
    const cwd = await mkdtemp(join(tmpdir(), 'sandglass-engines-'));
    try {
      for (const file of ['package.json', 'package-lock.json']) await cp(join(ROOT, file), join(cwd, file));
      await run('npm', ['ci', '--engine-strict', '--dry-run', '--ignore-scripts', '--offline'], { cwd });
    } finally {
      await rm(cwd, { recursive: true });
    }
  });
});
