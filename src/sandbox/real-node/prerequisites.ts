import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOnPath, isExecutable } from '../programs/search-path.js';

const CNI_DIRECTORIES = ['/usr/lib/cni', '/usr/libexec/cni', '/opt/cni/bin'];
const CNI_PLUGINS = ['bridge', 'host-local', 'loopback'];

/** The programs that must be on PATH, by the Debian package that has them. */
const PROGRAMS = {
  containerd: ['containerd', 'ctr'],
  runc: ['runc'],
  iproute2: ['ip'],
  iptables: ['iptables'],
  'util-linux': ['unshare', 'nsenter'],
  mount: ['mount'],
  tar: ['tar'],
};

/** Why a real node cannot run here, if it cannot. */
export function realNodeProblem(): string | undefined {
  if (process.platform !== 'linux') return 'a real node needs Linux';
  if (process.getuid?.() !== 0) return 'a real node needs root';
  const missing = Object.entries(PROGRAMS)
    .filter(([, programs]) => !programs.every((program) => findOnPath(program)))
    .map(([name]) => name);
  if (!cniDirectory()) missing.push('containernetworking-plugins');
  if (!staticBusybox()) missing.push('busybox-static');
  if (missing.length === 0) return undefined;
  return `a real node needs more packages; on Debian or Ubuntu: apt-get install ${missing.join(' ')}`;
}

export function cniDirectory(): string | undefined {
  return CNI_DIRECTORIES.find((directory) =>
    CNI_PLUGINS.every((name) => isExecutable(join(directory, name))),
  );
}

export function staticBusybox(): string | undefined {
  const path = findOnPath('busybox');
  return path && !loaderOf(path) ? path : undefined;
}

/** A dynamic executable names its loader right after the ELF headers. */
export function loaderOf(program: string): string | undefined {
  return /\/lib[\w/-]{0,64}\/ld-[\w.-]+/.exec(readFileSync(program).toString('latin1', 0, 8192))?.[0];
}
