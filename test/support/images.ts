import { execFile } from 'node:child_process';
import { copyFile, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { buildImages } from '../../src/sandbox/real-node/images.js';
import { loaderOf } from '../../src/sandbox/real-node/prerequisites.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';

const run = promisify(execFile);

/** What an image holds besides busybox. The keys are paths in the image, whose `PATH` is `/bin`. */
interface ImageContents {
  /** Programs of this machine, by their paths. Each brings its shared libraries. */
  programs?: Record<string, string>;
  /** The text of files, which are made executable. */
  files?: Record<string, string>;
  entrypoint?: string[];
}

/** Makes an image of busybox and `contents` available to a real node's pods. Give it a tag other than `latest`. */
export async function addImage(sandbox: Sandbox, name: string, contents: ImageContents): Promise<void> {
  const directory = await mkdtemp(join(sandbox.directory, 'image-'));
  const fill = (root: string) => addContents(root, contents);
  await sandbox.realNode!.importImage(
    await buildImages(directory, [name], { entrypoint: contents.entrypoint, fill }),
  );
  await rm(directory, { recursive: true });
}

export async function addContents(root: string, { programs = {}, files = {} }: ImageContents): Promise<void> {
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
