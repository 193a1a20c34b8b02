import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { Workspace } from '../process/workspace.js';

export function cacheDirectory(env = process.env): string {
  const { XDG_CACHE_HOME: home = '' } = env;
  return join(isAbsolute(home) ? home : join(homedir(), '.cache'), 'sandglass');
}

/**
 * Has `build` make a directory beside `target`, and renames it into place.
 * However it is interrupted, `target` is either absent or whole.
 */
export async function installAtomically(
  target: string,
  build: (staged: string, workspace: Workspace) => Promise<void>,
): Promise<void> {
  const workspace = new Workspace({ parent: dirname(target) });
  try {
    const staged = join(workspace.directory, 'staged');
    await build(staged, workspace);
    await rename(staged, target).catch((error: unknown) => {
      // Another process may have installed the same thing meanwhile.
      if (!existsSync(target)) throw error;
    });
  } finally {
    await workspace.close();
  }
}
