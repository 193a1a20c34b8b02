import { freePort } from '../free-port.js';
import { flags } from '../process/flags.js';
import { Startup } from '../process/startup.js';
import { findProgram, type Sandbox, type SandboxProcess } from '../sandbox.js';
import { GATEWAY_GROUP, installGatewayCrds } from './crds.js';

const API_VERSION = `${GATEWAY_GROUP}/v1`;
const CLASS = {
  apiVersion: API_VERSION,
  kind: 'GatewayClass',
  metadata: { name: 'traefik' },
  spec: { controllerName: 'traefik.io/gateway-controller' },
};

/** A Gateway that takes routes from every namespace. */
export interface Listener {
  /** For a route's `parentRefs`. */
  parent: { namespace: string; name: string };
  /** On 127.0.0.1, both on the host and in the sandbox's network. It serves HTTP/1.1 and h2c. */
  port: number;
}

export interface Gateway {
  listeners: [Listener, Listener];
  /** With `metrics`: the host and port for a Prometheus in the sandbox's network to scrape. */
  metricsAddress?: string;
  traefik: SandboxProcess;
}

export interface GatewayOptions {
  /** A folder of upstream's CRDs. Default: minimal ones of our own. */
  crds?: string;
  metrics?: boolean;
}

/** Starts Traefik, which sends requests straight to the addresses of a real node's pods. */
export async function startGateway(
  sandbox: Sandbox,
  { crds, metrics }: GatewayOptions = {},
): Promise<Gateway> {
  const [program] = await Promise.all([findProgram('traefik'), installGatewayCrds(sandbox, crds)]);
  const listeners: Gateway['listeners'] = [await listen(sandbox, 'first'), await listen(sandbox, 'second')];
  await sandbox.apply([CLASS, ...listeners.map(gatewayOf)]);

  const metricsAddress = metrics ? `127.0.0.1:${await freePort()}` : undefined;
  const args = flags({
    'providers.kubernetesGateway': true,
    'global.checkNewVersion': false,
    'global.sendAnonymousUsage': false,
    ...Object.fromEntries(
      listeners.map(({ parent, port }) => [`entryPoints.${parent.name}.address`, `127.0.0.1:${port}`]),
    ),
    ...(metricsAddress && { 'metrics.prometheus': true, 'entryPoints.traefik.address': metricsAddress }),
  });
  const startup = new Startup();
  const traefik = startup.watch('traefik', sandbox.spawn('traefik', program, args));
  try {
    for (const each of listeners) await startup.until('Traefik', () => isProgrammed(sandbox, each), traefik);
  } finally {
    startup.end();
  }
  return { listeners, metricsAddress, traefik };
}

async function listen(sandbox: Sandbox, name: string): Promise<Listener> {
  const port = await freePort();
  await sandbox.publish(port);
  return { parent: { namespace: 'default', name }, port };
}

function gatewayOf({ parent, port }: Listener): object {
  const listener = { name: 'http', protocol: 'HTTP', port, allowedRoutes: { namespaces: { from: 'All' } } };
  const spec = { gatewayClassName: CLASS.metadata.name, listeners: [listener] };
  return { apiVersion: API_VERSION, kind: 'Gateway', metadata: parent, spec };
}

async function isProgrammed({ kube }: Sandbox, { parent }: Listener): Promise<boolean> {
  const { metadata, status } = await kube.request<{
    metadata: { generation: number };
    status?: { conditions?: { type: string; status: string; observedGeneration?: number }[] };
  }>({ method: 'GET', path: `/apis/${API_VERSION}/namespaces/${parent.namespace}/gateways/${parent.name}` });
  const condition = status?.conditions?.find(({ type }) => type === 'Programmed');
  return condition?.status === 'True' && condition.observedGeneration === metadata.generation;
}
