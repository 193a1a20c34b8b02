import { mkdtemp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { nodes } from '../../src/api/core/objects.js';
import { retryOnConflict } from '../../src/kube/errors.js';
import { freePort } from '../../src/sandbox/free-port.js';
import { failure } from '../../src/sandbox/process/child.js';
import {
  realNodeProblem,
  type Sandbox,
  type SandboxProcess,
  startSandbox,
} from '../../src/sandbox/sandbox.js';
import { installSandglass } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { type KruiseStandIn, startKruiseStandIn } from '../stand-ins/kruise/manager.js';
import { installCrds, pathOf, requirePaths } from './kubeblocks.js';

// The real Kruise v1.9.0, which we do not ship. Variables give the paths:
//   KRUISE_MANAGER, KRUISE_DAEMON  its two programs
//   KRUISE_CONFIG                  the `config` folder of its source

type Program = 'KRUISE_MANAGER' | 'KRUISE_DAEMON';

interface WebhookConfiguration {
  metadata: { name: string };
  webhooks: { name: string }[];
}

interface Definition extends KubeObject {
  spec: {
    conversion: {
      strategy: string;
      webhook?: { clientConfig: { url: string; caBundle?: string }; conversionReviewVersions: string[] };
    };
  };
}

const definitions: ApiResource<Definition> = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
};

const START_TIMEOUT_MS = 600_000;
const CONVERTED_CRDS = ['statefulsets.apps.kruise.io', 'daemonsets.apps.kruise.io'];
const WORKLOAD_PLURALS = ['clonesets', 'statefulsets', 'daemonsets'];

/**
 * The daemon looks for the runtime under /hostvarrun. Even a mount point there would stay on the host,
 * so the daemon gets a root of its own, which shows the host's folders and ends with it.
 */
const WITH_HOSTVARRUN = `
root=$1 socket=$2
shift 2
mount -t tmpfs tmpfs "$root"
for path in /*/; do
  [ "$path" = /hostvarrun/ ] && continue
  mkdir "$root$path"
  mount --rbind "$path" "$root$path"
done
mkdir "$root/hostvarrun"
ln -s "$socket" "$root/hostvarrun/containerd.sock"
exec chroot "$root" "$@"
`;

/**
 * For `before` hooks: a new real-node sandbox with Kruise's CRDs and our RBAC, which the caller stops.
 * It fails unless the programs that it needs are given.
 */
export async function kruiseCluster(context: Mocha.Context, ...needs: Program[]): Promise<Sandbox> {
  requirePaths('Kruise', [...needs, 'KRUISE_CONFIG']);
  const problem = realNodeProblem();
  if (problem) throw new Error(`Kruise was asked for, and needs the real node: ${problem}`);
  context.timeout(START_TIMEOUT_MS);

  const sandbox = await startSandbox({ realNode: true });
  try {
    await installCrds(sandbox, join(pathOf('KRUISE_CONFIG'), 'crd', 'bases'));
    await installSandglass(sandbox);
    return sandbox;
  } catch (error) {
    await sandbox.stop();
    throw error;
  }
}

/** In a `kruiseCluster`. Resolves once its webhooks answer; when it stops, no pod can be created. */
export async function startKruiseManager(sandbox: Sandbox, args: string[] = []): Promise<SandboxProcess> {
  if (!sandbox.realNode)
    throw new Error("Kruise listens on all interfaces, so it needs the real node's network");
  await sandbox.createNamespace('kruise-system');
  await sandbox.apply(await webhookConfigurations(pathOf('KRUISE_CONFIG'), 'kruise'));
  const flags = [
    '--enable-leader-election=false',
    '--enable-pprof=false',
    '--metrics-addr=127.0.0.1:0',
    '--health-probe-addr=127.0.0.1:0',
  ];
  const env = {
    WEBHOOK_HOST: 'localhost',
    WEBHOOK_PORT: String(await freePort()),
    WEBHOOK_CERT_DIR: await mkdtemp(join(sandbox.directory, 'kruise-certificates-')),
  };
  await convertThrough(sandbox, `https://${env.WEBHOOK_HOST}:${env.WEBHOOK_PORT}/convert`);
  const manager = sandbox.spawn('kruise-manager', pathOf('KRUISE_MANAGER'), [...flags, ...args], { env });
  return started('kruise-manager', manager, async () => {
    if (!manager.output().includes('Starting workers')) return false;
    for (const name of CONVERTED_CRDS) {
      if (!(await sandbox.kube.get(definitions, { name })).spec.conversion.webhook?.clientConfig.caBundle)
        return false;
    }
    return sandbox.kube.request({
      method: 'POST',
      path: '/api/v1/namespaces/default/pods',
      query: { dryRun: 'All' },
      body: { metadata: { name: 'probe' }, spec: { containers: [{ name: 'app', image: 'busybox:1.37' }] } },
    });
  });
}

/** The stand-in, under upstream's CRDs if `UPSTREAM_CRDS` is set. */
export async function kruiseStandInOn(sandbox: Sandbox): Promise<KruiseStandIn> {
  const folder = process.env.UPSTREAM_CRDS;
  for (const plural of folder ? WORKLOAD_PLURALS : []) {
    await sandbox.apply(await readFile(join(folder!, 'kruise', `apps.kruise.io_${plural}.yaml`), 'utf8'));
  }
  return startKruiseStandIn(sandbox);
}

/** For `before` hooks: a `kruiseCluster` in which the real manager runs workloads on simulated nodes. */
export async function kruiseWorkloads(context: Mocha.Context): Promise<Sandbox> {
  const sandbox = await kruiseCluster(context, 'KRUISE_MANAGER');
  try {
    const cordon = { spec: { unschedulable: true } };
    const { kube, realNode } = sandbox;
    await retryOnConflict(async () =>
      kube.patch(nodes, await kube.get(nodes, { name: realNode!.name }), cordon),
    );
    // By default it sends 30 requests a second.
    const limits = ['--rest-config-qps=1000', '--rest-config-burst=2000'];
    await Promise.all([sandbox.addSimulatedNode('node-2'), startKruiseManager(sandbox, limits)]);
    return sandbox;
  } catch (error) {
    await sandbox.stop();
    throw error;
  }
}

/** In a `kruiseCluster`, for its real node. */
export async function startKruiseDaemon(sandbox: Sandbox): Promise<SandboxProcess> {
  const { name, criEndpoint } = sandbox.realNode!;
  const root = await mkdtemp(join(sandbox.directory, 'kruise-root-'));
  const wrapper = ['--mount', '--propagation=private', 'sh', '-ec', WITH_HOSTVARRUN, 'kruise-daemon'];
  const command = [pathOf('KRUISE_DAEMON'), '--enable-pprof=false', '--addr=127.0.0.1:0'];
  const args = [...wrapper, root, criEndpoint.replace('unix://', ''), ...command];
  const daemon = sandbox.spawn('kruise-daemon', 'unshare', args, { env: { NODE_NAME: name } });
  return started('kruise-daemon', daemon, () => daemon.output().includes('Started crr daemon controller'));
}

export async function started(
  name: string,
  program: SandboxProcess,
  probe: () => unknown,
): Promise<SandboxProcess> {
  const exit = new AbortController();
  void program.exited.then(() => exit.abort(new Error('it exited')));
  await waitFor(`${name} to start`, probe, 90_000, exit.signal).catch((error: unknown) => {
    throw failure(`${name} did not start: ${String(error)}`, program);
  });
  return program;
}

/** Kruise's kustomization turns conversion on for these CRDs, and the manager then adds its certificate. */
async function convertThrough({ kube }: Sandbox, url: string): Promise<void> {
  const conversion = {
    strategy: 'Webhook',
    webhook: { clientConfig: { url }, conversionReviewVersions: ['v1'] },
  };
  for (const name of CONVERTED_CRDS) {
    await retryOnConflict(async () =>
      kube.patch(definitions, await kube.get(definitions, { name }), { spec: { conversion } }),
    );
  }
}

/** As the kustomization of Kruise or of Rollouts leaves them: with their selectors, and under the names that the manager expects. */
export async function webhookConfigurations(config: string, prefix: string): Promise<WebhookConfiguration[]> {
  const read = async (file: string) => {
    const text = await readFile(join(config, 'webhook', file), 'utf8');
    return parseAllDocuments(text).map((document) => document.toJS() as WebhookConfiguration);
  };
  const patches = (await read('patch_manifests.yaml')).flatMap(({ webhooks }) => webhooks);
  return (await read('manifests.yaml')).map((configuration) => ({
    ...configuration,
    metadata: { name: `${prefix}-${configuration.metadata.name}` },
    webhooks: configuration.webhooks.map((hook) => ({
      ...hook,
      ...patches.find(({ name }) => name === hook.name),
    })),
  }));
}
