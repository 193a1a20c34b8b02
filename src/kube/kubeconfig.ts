import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node';
import type { Cluster, Credentials } from './credentials.js';
import { messageOf } from './errors.js';

export function fromKubeconfig(paths: string[], context: string | undefined): Cluster {
  let config = load(paths, context);
  const server = config.getCurrentCluster()?.server ?? '';
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new Error(
      `kubeconfig ${paths.join(', ')}: context "${config.getCurrentContext()}" has no valid cluster.server`,
    );
  }
  const current = config.getCurrentContext();
  return {
    server,
    namespace: config.getContextObject(current)?.namespace,
    async credentials(fresh: boolean): Promise<Credentials> {
      // client-node keeps an exec plugin's token for ever when it has no expiry, even after a 401.
      if (fresh) config = load(paths, current);
      const options: RequestOptions & { headers: Record<string, string | undefined> } = { headers: {} };
      await config.applyToHTTPSOptions(options);
      const { ca, cert, key, rejectUnauthorized, servername, auth, agent } = options;
      const basic = auth ? `Basic ${Buffer.from(auth).toString('base64')}` : undefined;
      return {
        authorization: options.headers.Authorization ?? basic,
        tls: { ca, cert, key, servername, rejectUnauthorized: rejectUnauthorized ?? true },
        agent: config.getCurrentCluster()?.proxyUrl ? agent : undefined,
      };
    },
  };
}

/** As with kubectl, missing files are skipped and the first file to define a name wins. */
function load(paths: string[], context: string | undefined): KubeConfig {
  const files = paths.filter((path) => existsSync(path)).map(loadFile);
  if (files.length === 0) throw new Error(`kubeconfig ${paths.join(', ')}: no such file`);

  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: context ?? files.map((file) => file.currentContext).find(Boolean) ?? '',
  });
  const name = config.getCurrentContext();
  if (!config.getContextObject(name)) {
    const problem = name ? `has no context named "${name}"` : 'has no current-context; pass --context';
    throw new Error(`kubeconfig ${paths.join(', ')} ${problem}`);
  }
  return config;
}

function loadFile(path: string): KubeConfig {
  const file = new KubeConfig();
  try {
    file.loadFromFile(path);
  } catch (cause) {
    // Only the first line: a YAML error goes on to quote the file, tokens included.
    throw new Error(`kubeconfig ${path} cannot be read: ${messageOf(cause).split('\n')[0] ?? ''}`, { cause });
  }
  return file;
}
