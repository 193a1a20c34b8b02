import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { nodes } from '../api/core/objects.js';
import { EXTERNAL_AGENT } from '../api/installation.js';
import { loadCrds } from '../kinds/descriptor.js';
import { DESCRIPTORS } from '../kinds/index.js';
import { POLICIES } from '../kinds/roles.js';
import { retryOnConflict } from '../kube/errors.js';
import { installCrd } from '../operator/install-crd.js';
import { describeExit, failure } from './process/child.js';
import type { Sandbox, SandboxNode, SandboxProcess } from './sandbox.js';
import { waitFor } from './wait-for.js';

// Sandglass itself, in a sandbox: the built program, holding only the rights that `deploy/` grants.

export const SYSTEM_NAMESPACE = 'sandglass-system';
export const PROGRAM = packageFile('dist/cli/main.js');

export interface StartOptions {
  args?: string[];
  env?: Record<string, string>;
}

/** The path holds from `src` and from `dist`. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** Installs the RBAC, the policies without which requests are refused, and each CRD that is absent. */
export async function installSandglass(sandbox: Sandbox): Promise<void> {
  const policies = POLICIES.flatMap(({ file, isRequired }) =>
    isRequired ? `chart/policies/${file}.yaml` : [],
  );
  for (const file of [...policies, 'rbac.yaml', 'rbac-tasks.yaml'])
    await sandbox.apply(await readFile(packageFile(`deploy/${file}`), 'utf8'));
  await Promise.all((await loadCrds(DESCRIPTORS)).map((crd) => installCrd(sandbox.kube, crd)));
}

/** Grants the rights that an operator with `--traffic on` needs. */
export async function grantTraffic(sandbox: Sandbox): Promise<void> {
  await sandbox.apply(await readFile(packageFile('deploy/rbac-traffic.yaml'), 'utf8'));
}

/** Returns at once. `whenReady` waits for it. */
export async function spawnOperator(sandbox: Sandbox, options: StartOptions = {}): Promise<SandboxProcess> {
  const args = ['--temporal-ui-url', sandbox.temporal.uiUrl, ...(options.args ?? [])];
  return spawnCommand(sandbox, 'operator', { ...options, args });
}

export async function startOperator(sandbox: Sandbox, options?: StartOptions): Promise<SandboxProcess> {
  return whenReady('the operator', await spawnOperator(sandbox, options));
}

export async function startAgent(
  sandbox: Sandbox,
  node: SandboxNode,
  options: StartOptions = {},
): Promise<SandboxProcess> {
  const args = ['--node-name', node.name, '--cri-endpoint', node.criEndpoint, ...(options.args ?? [])];
  await retryOnConflict(async () =>
    sandbox.kube.patch(nodes, await sandbox.kube.get(nodes, node), {
      metadata: { annotations: { [EXTERNAL_AGENT]: 'true' } },
    }),
  );
  return whenReady(`the agent of ${node.name}`, await spawnCommand(sandbox, 'agent', { ...options, args }));
}

/** Goes by the log, since the probes of a program beside a real node are in that node's network. */
export async function whenReady(name: string, server: SandboxProcess): Promise<SandboxProcess> {
  let exit: string | undefined;
  void server.exited.then((status) => (exit = describeExit(status)));
  const isReady = (): boolean => server.output().includes('"msg":"ready"');
  await waitFor(`${name} to be ready`, () => exit ?? isReady()).catch(() => undefined);
  if (!isReady()) throw failure(`${name} ${exit ?? 'did not become ready'}`, server);
  return server;
}

async function spawnCommand(
  sandbox: Sandbox,
  command: 'operator' | 'agent',
  { args = [], env }: StartOptions,
): Promise<SandboxProcess> {
  const KUBECONFIG = await sandbox.kubeconfigFor(SYSTEM_NAMESPACE, `sandglass-${command}`);
  return sandbox.spawn(command, process.execPath, [PROGRAM, command, ...args], {
    env: { KUBECONFIG, ...env },
  });
}
