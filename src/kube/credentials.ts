import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Cluster } from './cluster.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface ClusterOptions {
  /** Path of a kubeconfig. Default: `KUBECONFIG`, the pod's service account, then `~/.kube/config`. */
  kubeconfig?: string;
  /** Default: the kubeconfig's current context. */
  context?: string;
}

/** Fails, with a message fit for a user, when the settings name no usable cluster. */
export async function findCluster({ kubeconfig, context }: ClusterOptions): Promise<Cluster> {
  const { KUBECONFIG = '', KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  let paths = kubeconfig ? [kubeconfig] : KUBECONFIG.split(delimiter).filter(Boolean);
  if (paths.length === 0) {
    if (host && !context && existsSync(SERVICE_ACCOUNT)) return fromServiceAccount(host, port ?? '443');
    const home = join(homedir(), '.kube', 'config');
    if (!existsSync(home)) {
      throw new Error('no cluster to use: pass --kubeconfig, set KUBECONFIG, or run in a pod');
    }
    paths = [home];
  }
  // Loaded on demand, since in a pod the node agent has no use for its parsers.
  const { fromKubeconfig } = await import('./kubeconfig.js');
  return fromKubeconfig(paths, context);
}

/** The cluster's own Service is never reached through a proxy. */
async function fromServiceAccount(host: string, port: string): Promise<Cluster> {
  const read = async (file: string): Promise<string> =>
    (await readFile(join(SERVICE_ACCOUNT, file), 'utf8')).trim();
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    namespace: await read('namespace').catch(() => undefined),
    credentials: async () => ({
      authorization: `Bearer ${await read('token')}`,
      tls: { ca: await read('ca.crt') },
    }),
  };
}
