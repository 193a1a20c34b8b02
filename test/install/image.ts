import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, realpath, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { findOnPath } from '../../src/sandbox/programs/search-path.js';
import { buildImages } from '../../src/sandbox/real-node/images.js';
import { addContents, librariesOf } from '../support/images.js';
import { ROOT, run } from './support.js';

const BASE = 'localhost/node:local';
const NPMRC = '/run/npmrc';
/** The installation of Node that goes into the image. `.ci/run` names the version that we ship. */
const PREFIX = process.env.IMAGE_NODE;
const NODE = PREFIX ? join(PREFIX, 'bin/node') : process.execPath;
const NPM = PREFIX ? join(PREFIX, 'bin/npm') : (findOnPath('npm') ?? 'npm');

/** Builds `deploy/Dockerfile` without pulling an image, and returns the path of its archive. */
export async function buildImage(directory: string, name: string): Promise<string> {
  const storage = ['--root', join(directory, 'storage'), '--runroot', join(directory, 'run')];
  const build = [...storage, '--storage-driver=vfs', 'build', '--isolation=chroot', '--pull-never'];
  await run('buildah', [...build, '--tag', BASE, await writeBase(join(directory, 'base'))]);

  const archive = join(directory, 'sandglass.tar');
  await run('buildah', [
    ...build,
    ...(await npmVolumes(directory)).map((volume) => `--volume=${volume}`),
    `--build-arg=NODE_IMAGE=${BASE}`,
    `--file=${join(ROOT, 'deploy/Dockerfile')}`,
    `--tag=docker-archive:${archive}:${name}`,
    ROOT,
  ]);
  return archive;
}

/** The context of a stand-in for Node's image: busybox, node and npm. */
async function writeBase(context: string): Promise<string> {
  await buildImages(context, [], { fill: (root) => addContents(root, { programs: { '/bin/node': NODE } }) });
  const root = join(context, 'root');
  const npm = dirname(dirname(await realpath(NPM)));
  await cp(npm, join(root, 'opt/npm'), { recursive: true, dereference: true });
  await symlink('/opt/npm/bin/npm-cli.js', join(root, 'bin/npm'));
  await mkdir(join(root, 'usr/bin'), { recursive: true });
  await symlink('/bin/env', join(root, 'usr/bin/env'));

  // Native addons link to parts of glibc that node itself does not.
  const libc = (await librariesOf(NODE)).find((path) => path.includes('/libc.so'))!;
  for (const file of await readdir(dirname(libc))) {
    if (!/^lib(dl|m|pthread|rt|util|gcc_s)\.so\.\d$/.test(file)) continue;
    await cp(join(dirname(libc), file), join(root, 'lib', file), { dereference: true });
  }
  const steps = ['FROM scratch', 'COPY root /', `ENV PATH=/bin NPM_CONFIG_USERCONFIG=${NPMRC}`];
  await writeFile(join(context, 'Dockerfile'), steps.join('\n'));
  return context;
}

/** Lends the build this machine's registry, certificate authorities and cache. None stays in the image. */
async function npmVolumes(directory: string): Promise<string[]> {
  const setting = async (key: string): Promise<string> => (await run('npm', ['config', 'get', key])).trim();
  const npmrc = join(directory, 'npmrc');
  const volumes = [`${npmrc}:${NPMRC}:ro`, `${await setting('cache')}:/run/npm-cache`];
  const lines = [`registry=${await setting('registry')}`, 'cache=/run/npm-cache', 'prefer-offline=true'];
  lines.push('audit=false', 'update-notifier=false');
  const ca = [await setting('cafile'), process.env.NODE_EXTRA_CA_CERTS].find(
    (path) => path && existsSync(path),
  );
  if (ca) {
    volumes.push(`${ca}:/run/npm-ca.pem:ro`);
    lines.push('cafile=/run/npm-ca.pem');
  }
  await writeFile(npmrc, lines.join('\n'));
  return volumes;
}
