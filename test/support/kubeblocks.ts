import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { componentDefinitions, componentVersions } from '../../src/api/ops-request/kubeblocks.js';
import { failure } from '../../src/sandbox/process/child.js';
import {
  realNodeProblem,
  type Sandbox,
  type SandboxProcess,
  startSandbox,
} from '../../src/sandbox/sandbox.js';
import { installSandglass, type StartOptions } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import type { Backend } from '../ops-request/fixture/backend.js';
import { busyboxDatabase, type Database } from './kubeblocks-database.js';

// The real KubeBlocks v1.0.2, which we do not ship. Variables give the paths:
//   KUBEBLOCKS_MANAGER, KUBEBLOCKS_AGENT  its manager, and a statically linked kbagent
//   KUBEBLOCKS_CRDS                       the `crds` folder of its Helm chart

const VARIABLES = ['KUBEBLOCKS_MANAGER', 'KUBEBLOCKS_AGENT', 'KUBEBLOCKS_CRDS'] as const;
export const START_TIMEOUT_MS = 600_000;

/** The agents report roles in Events. */
const AGENT_RBAC = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: kbagent }
rules: [{ apiGroups: [''], resources: [events], verbs: [create, get, update, patch] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: kbagent }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kbagent }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:serviceaccounts' }]
`;

export interface RealKubeBlocks extends Backend {
  /** Stops the manager, and starts it with its own OpsRequest controller on or off. It is off at first. */
  restartManager(options: { operations: boolean }): Promise<void>;
}

/** Why the real KubeBlocks is not to be run, if it is not. */
export function kubeBlocksAbsence(): string | undefined {
  return absenceOf('KubeBlocks', VARIABLES);
}

/** A suite against a real controller fails without it, since a skip would pass for a run. */
export function requirePaths(controller: string, variables: readonly string[]): void {
  const absence = absenceOf(controller, variables);
  if (absence) throw new Error(absence);
}

function absenceOf(controller: string, variables: readonly string[]): string | undefined {
  const missing = variables.filter((variable) => !existsSync(process.env[variable] ?? ''));
  return missing.length > 0
    ? `set ${missing.join(', ')} to paths that exist, to run against the real ${controller}`
    : undefined;
}

/** For `before` hooks: `startKubeBlocks`. */
export function realKubeBlocks(context: Mocha.Context): ReturnType<typeof startKubeBlocks> {
  requirePaths('KubeBlocks', VARIABLES);
  context.timeout(START_TIMEOUT_MS);
  return startKubeBlocks();
}

/** In a new real-node sandbox, which has our RBAC but no operator, and which `stop` ends. */
export function startKubeBlocks(): Promise<RealKubeBlocks & Pick<Database, 'holdRole'>> {
  return onRealNode(async (sandbox) => {
    const state = join(sandbox.directory, 'database');
    const { manifests, ...controls } = await busyboxDatabase(state, pathOf('KUBEBLOCKS_AGENT'));
    await Promise.all([
      installCrds(sandbox, pathOf('KUBEBLOCKS_CRDS')),
      installSandglass(sandbox),
      sandbox.apply(AGENT_RBAC),
    ]);
    await sandbox.apply(manifests);
    let manager = await startManager(sandbox, false);
    await waitFor('the definitions to be available', () =>
      areAvailable(sandbox, [componentDefinitions, componentVersions]),
    );
    return {
      sandbox,
      ...controls,
      async restartManager({ operations }) {
        await manager.stop();
        manager = await startManager(sandbox, operations);
      },
      stop: () => sandbox.stop(),
    };
  });
}

/** Starts a sandbox for `setUp`, and stops it if that fails. */
export async function onRealNode<T>(setUp: (sandbox: Sandbox) => Promise<T>): Promise<T> {
  const problem = realNodeProblem();
  if (problem) throw new Error(`KubeBlocks was asked for, and needs the real node: ${problem}`);
  const sandbox = await startSandbox({ realNode: true });
  try {
    return await setUp(sandbox);
  } catch (error) {
    await sandbox.stop();
    throw error;
  }
}

export async function installCrds(sandbox: Sandbox, folder: string): Promise<void> {
  const files = (await readdir(folder)).filter((file) => file.endsWith('.yaml'));
  // One by one: they are so big that, together, they keep a busy API server from establishing any in time.
  for (const file of files) await sandbox.apply(await readFile(join(folder, file), 'utf8'));
}

function startManager(sandbox: Sandbox, operations: boolean): Promise<SandboxProcess> {
  return runManager(sandbox, pathOf('KUBEBLOCKS_MANAGER'), {
    args: [`--operations=${operations}`],
    env: { ENABLE_RBAC_MANAGER: 'false' },
    controllers: ['cluster', 'component', 'instanceset', ...(operations ? ['opsrequest'] : [])],
  });
}

type ManagerOptions = Required<StartOptions> & { controllers: string[] };

export function runManager(
  sandbox: Sandbox,
  program: string,
  options: ManagerOptions,
): Promise<SandboxProcess> {
  const args = ['--extensions=false', ...options.args];
  return runControllers(sandbox, 'kubeblocks-manager', program, { ...options, args });
}

/** A manager's webhook server listens on all interfaces, so it runs only in the real node's private network. */
export async function runControllers(
  sandbox: Sandbox,
  logName: string,
  program: string,
  { args, env, controllers }: ManagerOptions,
): Promise<SandboxProcess> {
  const flags = [
    ...args,
    '--zap-devel=false',
    '--metrics-bind-address=127.0.0.1:0',
    '--health-probe-bind-address=127.0.0.1:0',
  ];
  const manager = sandbox.spawn(logName, program, flags, {
    env: { KUBEBLOCKS_TOOLS_IMAGE: 'busybox:1.35', ...env },
  });
  const hasStarted = () => {
    const lines = manager.output().split('\n');
    const starts = lines.filter((line) => line.includes('Starting workers'));
    return controllers.every((name) => starts.some((line) => line.includes(`"${name}"`)));
  };
  const exit = new AbortController();
  void manager.exited.then(() => exit.abort(new Error('it exited')));
  await waitFor('its controllers', hasStarted, 90_000, exit.signal).catch((error: unknown) => {
    throw failure(`KubeBlocks did not start: ${String(error)}`, manager);
  });
  return manager;
}

type Phased = KubeObject & { status?: { phase?: string; message?: string } };

export async function areAvailable({ kube }: Sandbox, kinds: ApiResource<Phased>[]): Promise<boolean> {
  for (const { metadata, status } of (await Promise.all(kinds.map((kind) => kube.list(kind)))).flat()) {
    if (status?.phase !== 'Available')
      throw new Error(`${metadata.name}: ${status?.message ?? 'no status yet'}`);
  }
  return true;
}

export function pathOf(variable: string): string {
  const path = process.env[variable];
  if (!path) throw new Error(`${variable} is not set`);
  return resolve(path);
}
