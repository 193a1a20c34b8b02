import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { concurrently } from '../support/concurrently.js';
import { ROOT, run } from './support.js';

describe('the package, installed into an empty folder', function () {
  this.timeout(1_500_000);
  const both = concurrently();

  /** It gets a copy, since packing rebuilds `dist`, which other tests are running. It resolves to what to install. */
  function test(title: string, pack: (source: string) => Promise<string>) {
    both(title, async () => {
      const directory = await mkdtemp(join(tmpdir(), 'sandglass-package-'));
      try {
        const source = join(directory, 'source');
        const files = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
          cwd: ROOT,
        });
        for (const file of files.split('\0').filter((each) => each && existsSync(join(ROOT, each))))
          await cp(join(ROOT, file), join(source, file), { verbatimSymlinks: true });
        await worksFrom(directory, await pack(source));
      } finally {
        await rm(directory, { recursive: true });
      }
    });
  }

  async function worksFrom(directory: string, specifier: string): Promise<void> {
    const cwd = join(directory, 'project');
    await mkdir(cwd);
    await run('npm', ['install', '--prefix', cwd, '--prefer-offline', specifier], { cwd });
    const bin = (name: string, ...args: string[]): Promise<string> =>
      run(join(cwd, 'node_modules/.bin', name), args, { cwd });

    assert.match(await bin('sandglass', '--help'), /Start a request/);
    assert.match(await bin('kubectl-sandglass', '--version'), /^\d+\.\d+\.\d+/);
    assert.match(await bin('sandglass', 'crds'), /name: batchreleases\.rollouts\.kruise\.io/);
    assert.ok(existsSync(join(cwd, 'node_modules/sandglass-operator/deploy/chart/permissions.yaml')));
    assert.match(await bin('sandglass', 'demo', '--once'), /Every example ended as it should/);
  }

  test('works from the tarball of `npm pack`', async (source) => {
    await symlink(join(ROOT, 'node_modules'), join(source, 'node_modules'));
    const tarball = await run('npm', ['pack', '--silent'], { cwd: source });
    return join(source, tarball.trim());
  });

  test('works from a git URL', async (source) => {
    const git = (...args: string[]): Promise<string> => run('git', args, { cwd: source });
    await git('init');
    await git('add', '--all');
    await git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '--message=Copy');
    return `git+${pathToFileURL(source).href}`;
  });
});
