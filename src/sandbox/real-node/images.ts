import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmod, copyFile, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { goArch } from '../programs/catalog.js';
import { staticBusybox } from './prerequisites.js';

const run = promisify(execFile);

export const PAUSE_IMAGE = 'sandbox.invalid/pause:1';
export const IMAGES = [PAUSE_IMAGE, 'busybox:1.35', 'busybox:1.36', 'busybox:1.37'];

// Process 1 gets only the signals that it handles, and a shell handles none while a command is in front.
const SLEEP_UNTIL_TERM = ['sh', '-c', 'trap "exit 0" TERM INT; while true; do sleep 86400 & wait; done'];

/** Builds an image under each name from a static busybox, and returns the path of their `docker save` archive. */
export async function buildImages(
  directory: string,
  names: string[],
  { entrypoint, fill }: { entrypoint?: string[]; fill?: (root: string) => Promise<void> } = {},
): Promise<string> {
  const root = join(directory, 'root');
  await addBusybox(root);
  await fill?.(root);
  const layer = join(directory, 'layer.tar');
  await run('tar', ['-cf', layer, '-C', root, '.']);
  const digest = createHash('sha256')
    .update(await readFile(layer))
    .digest('hex');

  const manifest = [];
  for (const [index, image] of names.entries()) {
    const config = {
      architecture: goArch(),
      os: 'linux',
      // The label gives each tag an image ID of its own.
      config: { Env: ['PATH=/bin'], Entrypoint: entrypoint, Cmd: SLEEP_UNTIL_TERM, Labels: { image } },
      rootfs: { type: 'layers', diff_ids: [`sha256:${digest}`] },
    };
    await writeFile(join(directory, `${index}.json`), JSON.stringify(config));
    manifest.push({ Config: `${index}.json`, RepoTags: [image], Layers: ['layer.tar'] });
  }
  await writeFile(join(directory, 'manifest.json'), JSON.stringify(manifest));
  const archive = join(directory, 'images.tar');
  const members = ['manifest.json', 'layer.tar', ...manifest.map(({ Config }) => Config)];
  await run('tar', ['-cf', archive, '-C', directory, ...members]);
  return archive;
}

async function addBusybox(root: string): Promise<void> {
  const busybox = staticBusybox() ?? 'busybox';
  for (const folder of ['bin', 'etc', 'tmp']) await mkdir(join(root, folder), { recursive: true });
  await chmod(join(root, 'tmp'), 0o1777);
  await copyFile(busybox, join(root, 'bin', 'busybox'));
  const applets = (await run(busybox, ['--list'])).stdout
    .split('\n')
    .filter((name) => name && name !== 'busybox');
  await Promise.all(applets.map((applet) => symlink('busybox', join(root, 'bin', applet))));
}
