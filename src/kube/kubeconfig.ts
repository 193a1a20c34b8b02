import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { dirname, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { KubeConfig, loadYaml, type User } from '@kubernetes/client-node';
import type { Cluster, Credentials } from './credentials.js';
import { messageOf } from './errors.js';

/** What kubectl reads of a user, and client-node drops without a word. */
interface DroppedFields {
  tokenFile?: string;
  as?: string;
}

export function fromKubeconfig(paths: string[], context: string | undefined): Cluster {
  let config = load(paths, context);
  const server = config.getCurrentCluster()?.server ?? '';
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new Error(
      `kubeconfig ${paths.join(', ')}: context "${config.getCurrentContext()}" has no valid cluster.server`,
    );
  }
  const current = config.getCurrentContext();
  try {
    checkCredentials(config);
  } catch (cause) {
    throw new Error(`kubeconfig ${paths.join(', ')}: context "${current}" ${messageOf(cause)}`, { cause });
  }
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
      const token = readTokenFile(config);
      return {
        authorization: token ? `Bearer ${token}` : (options.headers.Authorization ?? basic),
        tls: { ca, cert, key, servername, rejectUnauthorized: rejectUnauthorized ?? true },
        agent: config.getCurrentCluster()?.proxyUrl ? agent : undefined,
      };
    },
  };
}

function currentUser(config: KubeConfig): (User & DroppedFields) | null {
  return config.getCurrentUser();
}

function readTokenFile(config: KubeConfig): string | undefined {
  const path = currentUser(config)?.tokenFile;
  return path && readFileSync(path, 'utf8').trim();
}

/** Finds at start-up what would otherwise pass for an outage, for ever. */
function checkCredentials(config: KubeConfig): void {
  const userName = config.getContextObject(config.getCurrentContext())?.user;
  const user = currentUser(config);
  if (userName && !user) throw new Error(`names user "${userName}", which is not defined`);
  // Ignoring it would act with more rights than were meant.
  if (user?.as) throw new Error(`impersonates "${user.as}", which is not supported`);
  if (user?.tokenFile && !existsSync(user.tokenFile))
    throw new Error(`has no tokenFile at ${user.tokenFile}`);
  const cluster = config.getCurrentCluster();
  const pem = (file?: string, data?: string): Buffer | undefined => {
    if (file) return readFileSync(file);
    return data ? Buffer.from(data, 'base64') : undefined;
  };
  try {
    createSecureContext({
      ca: pem(cluster?.caFile, cluster?.caData),
      cert: pem(user?.certFile, user?.certData),
      key: pem(user?.keyFile, user?.keyData),
    });
  } catch (cause) {
    throw new Error(`has an unusable certificate or key: ${messageOf(cause)}`, { cause });
  }
}

/** As with kubectl, missing files are skipped and the first file to define a name wins. */
function load(paths: string[], context: string | undefined): KubeConfig {
  const files = paths.filter((path) => existsSync(path)).map(loadFile);
  if (files.length === 0) throw new Error(`kubeconfig ${paths.join(', ')}: no such file`);

  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: files
      .flatMap((file) => file.clusters)
      // Without this, client-node refuses a plain HTTP server such as `kubectl proxy`.
      .map((cluster) =>
        cluster.server.startsWith('http://') ? { ...cluster, skipTLSVerify: true } : cluster,
      ),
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
    const text = readFileSync(path, 'utf8');
    // To kubectl, an empty file is a configuration with nothing in it.
    if (!text.trim()) return file;
    const raw = loadYaml<{ users?: { user?: DroppedFields }[] }>(text);
    file.loadFromFile(path);
    file.users = file.users.map((user, index) => {
      const { tokenFile, as } = raw.users?.[index]?.user ?? {};
      return { ...user, as, tokenFile: tokenFile && resolve(dirname(path), tokenFile) };
    });
  } catch (cause) {
    // Only the first line: a YAML error goes on to quote the file, tokens included.
    throw new Error(`kubeconfig ${path} cannot be read: ${messageOf(cause).split('\n')[0] ?? ''}`, { cause });
  }
  return file;
}
