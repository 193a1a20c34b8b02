import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { mutatingWebhooks } from '../src/api/core/objects.js';
import { freePort } from '../src/sandbox/free-port.js';
import type { Sandbox, SandboxProcess } from '../src/sandbox/sandbox.js';
import { startOperator } from '../src/sandbox/sandglass.js';
import { started, webhookConfigurations } from '../test/support/kruise.js';
import { pathOf } from '../test/support/kubeblocks.js';

const REPLICAS = Number(process.env.BENCH_REPLICAS ?? 1);

const validatingWebhooks = {
  ...mutatingWebhooks,
  kind: 'ValidatingWebhookConfiguration',
  plural: 'validatingwebhookconfigurations',
};

export type Stop = () => Promise<unknown>;

export const noController = (): Promise<Stop> => Promise.resolve(() => Promise.resolve());

/** Says so if upstream has to be left out. */
export function areGiven(...variables: string[]): boolean {
  const missing = variables.filter((variable) => !process.env[variable]);
  if (missing.length > 0) console.log(`  without upstream: set ${missing.join(', ')}`);
  return missing.length === 0;
}

export async function runOperator(sandbox: Sandbox, ...args: string[]): Promise<Stop> {
  const replicas = await Promise.all(
    Array.from({ length: REPLICAS }, () => startOperator(sandbox, { args })),
  );
  return () => Promise.all(replicas.map((replica) => replica.stop()));
}

/** Its webhooks would refuse every write once it is gone. */
export async function stopWithWebhooks({ kube }: Sandbox, ...programs: SandboxProcess[]): Promise<void> {
  await Promise.all(programs.map((program) => program.stop('SIGKILL')));
  for (const resource of [mutatingWebhooks, validatingWebhooks]) {
    for (const { metadata } of await kube.list(resource)) await kube.delete(resource, metadata);
  }
}

/** Kruise Rollouts v0.6.2. It listens on all interfaces, so it needs the real node's network. */
export async function runRollouts(sandbox: Sandbox): Promise<Stop> {
  await sandbox.createNamespace('kruise-rollout');
  await sandbox.apply(await webhookConfigurations(pathOf('ROLLOUTS_CONFIG'), 'kruise-rollout'));
  const flags = [
    '--feature-gates=AdvancedDeployment=true',
    '--metrics-bind-address=127.0.0.1:0',
    '--health-probe-bind-address=127.0.0.1:0',
  ];
  const env = {
    WEBHOOK_HOST: 'localhost',
    WEBHOOK_PORT: String(await freePort()),
    WEBHOOK_CERT_DIR: await mkdtemp(join(sandbox.directory, 'rollouts-certificates-')),
  };
  const manager = sandbox.spawn('rollouts-manager', pathOf('ROLLOUTS_MANAGER'), flags, { env });
  await started('Kruise Rollouts', manager, () => manager.output().includes('Starting workers'));
  return () => stopWithWebhooks(sandbox, manager);
}
