import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmod, copyFile, mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { goArch } from '../programs/catalog.js';
import { loaderOf, staticBusybox } from './prerequisites.js';

const run = promisify(execFile);

export const PAUSE_IMAGE = 'sandbox.invalid/pause:1';
export const IMAGES = [PAUSE_IMAGE, 'busybox:1.35', 'busybox:1.36', 'busybox:1.37'];

// Process 1 gets only the signals that it handles, and a shell handles none while a command is in front.
const SLEEP_UNTIL_TERM = ['sh', '-c', 'trap "exit 0" TERM INT; while true; do sleep 86400 & wait; done'];

/** What an image holds besides busybox. The keys are paths in the image, whose `PATH` is `/bin`. */
export interface ImageContents {
  /** Programs of this machine, by their paths. Each brings its shared libraries. */
  programs?: Record<string, string>;
  /** The text of files, which are made executable. */
  files?: Record<string, string>;
  entrypoint?: string[];
}

/** Builds an image under each name from a static busybox, and returns the path of their `docker save` archive. */
export async function buildImages(
  directory: string,
  names: string[],
  contents: ImageContents = {},
): Promise<string> {
  const root = join(directory, 'root');
  await addBusybox(root);
  await addContents(root, contents);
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
      config: {
        Env: ['PATH=/bin'],
        Entrypoint: contents.entrypoint,
        Cmd: SLEEP_UNTIL_TERM,
        Labels: { image },
      },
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

async function addContents(root: string, { programs = {}, files = {} }: ImageContents): Promise<void> {
  const vacate = async (path: string): Promise<string> => {
    const target = join(root, path);
    await mkdir(dirname(target), { recursive: true });
    // Writing through an applet's link would replace busybox itself.
    await rm(target, { force: true });
    return target;
  };
  for (const [path, program] of Object.entries(programs)) {
    await copyFile(program, await vacate(path));
    for (const library of await librariesOf(program)) {
      await copyFile(library, await vacate(library));
      // The image has no loader cache, and a search path relative to the program no longer holds.
      await copyFile(library, await vacate(join('lib', basename(library))));
    }
  }
  for (const [path, text] of Object.entries(files))
    await writeFile(await vacate(path), text, { mode: 0o755 });
}

/** With the loader, which `ldd` leaves out for a program that needs nothing else. */
export async function librariesOf(program: string): Promise<string[]> {
  const loader = loaderOf(program);
  if (!loader) return [];
  const listed = (await run('ldd', [program])).stdout.match(/(?<!\S)\/\S+(?= \(0x)/g) ?? [];
  return [...new Set([loader, ...listed])];
}
