import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { completion } from '../../src/sandbox/process/child.js';
import { cacheDirectory, installAtomically } from '../../src/sandbox/programs/cache.js';
import { packageFile } from '../../src/sandbox/sandglass.js';

/** The first release, whose stored records have version 1. */
const COMMIT = '211d52cdfe1939dcb9948a8a0d5b90daae0334e1';

/** The directory of the released package. It is built from git once, with its own lockfile. */
export async function releasedBuild(): Promise<string> {
  const target = join(cacheDirectory(), `release-${COMMIT}`);
  if (existsSync(target)) return target;
  await installAtomically(target, async (staged, { directory, spawn }) => {
    const run = (command: string, ...args: string[]) => completion(command, spawn(command, command, args));
    const archive = join(directory, 'release.tar');
    await run('git', '-C', packageFile('.'), 'archive', '--output', archive, COMMIT).catch(
      (cause: unknown) => {
        const remedy = 'It needs a clone with the whole history: try git fetch --unshallow';
        throw new Error(`cannot read the released commit ${COMMIT}. ${remedy}`, { cause });
      },
    );
    await mkdir(staged);
    await run('tar', '-xf', archive, '-C', staged);
    await run('npm', '--prefix', staged, 'ci', '--include=dev', '--ignore-scripts', '--no-audit');
    await run('npm', '--prefix', staged, 'run', 'build');
  });
  return target;
}
