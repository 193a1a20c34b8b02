import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf } from '../../kube/errors.js';
import { completion } from '../process/child.js';
import type { StartupOptions } from '../process/startup.js';
import type { Workspace } from '../process/workspace.js';
import { cacheDirectory, installAtomically } from './cache.js';
import { goArch, type Package, PACKAGES, type Program } from './catalog.js';
import { downloadProgram } from './download.js';
import { findOnPath, isExecutable } from './search-path.js';

const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];

export interface FindOptions extends StartupOptions {
  /** Gives `PATH` and `XDG_CACHE_HOME`. Default: our own environment. */
  env?: NodeJS.ProcessEnv;
  /** Default: the pinned packages. */
  packages?: Package[];
  /** Default: our own. */
  platform?: NodeJS.Platform;
}

interface Source {
  name: string;
  install: (prefix: string, workspace: Workspace) => Promise<void>;
}

/** The path of a program: on PATH, else in the cache, where it is installed first if need be. */
export async function findProgram(program: Program, options: FindOptions = {}): Promise<string> {
  const { env = process.env, packages = PACKAGES, platform = process.platform, report, signal } = options;
  const onPath = findOnPath(program, env.PATH);
  if (onPath) return onPath;

  const pkg = packages.find(({ programs }) => programs.includes(program));
  if (!pkg) throw new Error(`no package provides ${program}`);
  const prefix = join(cacheDirectory(env), `${pkg.name}-${pkg.version}`);
  const cached = join(prefix, 'bin', program);
  if (existsSync(prefix)) {
    if (isExecutable(cached)) return cached;
    // Installs are atomic, so this one was damaged afterwards.
    await rm(prefix, { recursive: true, force: true });
  }

  const failures: string[] = [];
  // Kubernetes releases its servers for nothing but Linux.
  const releases = platform === 'linux' ? [makersRelease(pkg, options)] : [];
  for (const source of [...condaForge(pkg, options), ...releases]) {
    report?.(`Installing ${pkg.name} ${pkg.version} from ${source.name} into ${prefix}`);
    try {
      await installAtomically(prefix, source.install);
      if (isExecutable(cached)) return cached;
      throw new Error(`it has no ${program}`);
    } catch (error) {
      signal?.throwIfAborted();
      failures.push(`From ${source.name}: ${messageOf(error)}`);
    }
  }
  const problem = `${program} is missing and could not be installed. ${adviceFor(program, pkg, platform)}`;
  throw new Error([problem, ...failures].join('\n'));
}

function adviceFor(program: Program, { name, version, formula }: Package, platform: NodeJS.Platform): string {
  const conda = `so that ${name} can come from conda-forge`;
  if (platform !== 'darwin') return `Put ${program} ${version} on PATH, or install micromamba ${conda}.`;
  return formula ? `Run \`brew install ${formula}\`.` : `Run \`brew install micromamba\`, ${conda}.`;
}

function condaForge({ name, version }: Package, { env = process.env, signal }: FindOptions): Source[] {
  const client = CONDA_CLIENTS.map((candidate) => findOnPath(candidate, env.PATH)).find(Boolean);
  if (!client) return [];
  const install: Source['install'] = (prefix, workspace) => {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, `${name}=${version}`];
    return completion(basename(client), workspace.spawn('install', client, args), signal);
  };
  return [{ name: 'conda-forge', install }];
}

function makersRelease(pkg: Package, startup: StartupOptions): Source {
  const install: Source['install'] = async (prefix, workspace) => {
    for (const download of pkg.release(goArch())) {
      await downloadProgram(download, join(prefix, 'bin'), workspace, startup);
    }
  };
  return { name: "its maker's release", install };
}
