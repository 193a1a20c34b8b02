import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  realNodeProblem,
  type Sandbox,
  type SandboxOptions,
  startSandbox,
} from '../../src/sandbox/sandbox.js';
import { installSandglass } from '../../src/sandbox/sandglass.js';

/** Upstream's own CRDs, used in place of ours when `UPSTREAM_CRDS` names the folder that holds them. */
const UPSTREAM_CRD_FILES = ['kruise/apps.kruise.io_containerrecreaterequests.yaml'];

const shared = new Map<string, Promise<Sandbox>>();

/** The one sandbox with simulated nodes. It has the CRDs and RBAC, but no operator. */
export function simulatedCluster(): Promise<Sandbox> {
  return share('simulated', {});
}

/** For `before` hooks: the same with a real node. Where that cannot run, the suite is skipped, or fails in CI. */
export function realCluster(context: Mocha.Context): Promise<Sandbox> {
  const problem = realNodeProblem();
  if (problem && process.env.CI) throw new Error(`CI must run the real node: ${problem}`);
  if (problem) skip(context, problem);
  return share('real', { realNode: true });
}

export function skip(context: Mocha.Context, why: string): never {
  console.log(`    skipped: ${why}`);
  context.skip();
}

export async function stopSharedSandboxes(): Promise<void> {
  const started = await Promise.allSettled(shared.values());
  await Promise.all(started.flatMap((each) => (each.status === 'fulfilled' ? [each.value.stop()] : [])));
}

function share(name: string, options: SandboxOptions): Promise<Sandbox> {
  const sandbox = shared.get(name) ?? start(options);
  shared.set(name, sandbox);
  return sandbox;
}

async function start(options: SandboxOptions): Promise<Sandbox> {
  const sandbox = await startSandbox(options);
  const folder = process.env.UPSTREAM_CRDS;
  for (const file of folder ? UPSTREAM_CRD_FILES : []) {
    await sandbox.apply(await readFile(join(folder!, file), 'utf8'));
  }
  // A sandbox that is left running would keep the tests from exiting.
  await installSandglass(sandbox).catch(async (error: unknown) => {
    await sandbox.stop();
    throw error;
  });
  return sandbox;
}
