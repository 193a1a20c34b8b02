import type { Cluster, Credentials } from './cluster.js';
import { messageOf } from './errors.js';
import { ExecPlugin } from './exec-plugin.js';
import { authProviderOf, bearer, storedCredentials } from './kubeconfig-credentials.js';
import { type ClusterEntry, type Context, readContext, type UserEntry } from './kubeconfig-files.js';
import { isLoopback, parseProxy, PROXY_RULES, proxyFor, unbracketed } from './proxy.js';

/** Finds at start-up what would otherwise pass for an outage, for ever. */
export async function fromKubeconfig(paths: string[], wanted: string | undefined): Promise<Cluster> {
  let context = readContext(paths, wanted);
  const { name, namespace } = context;
  const blamingContext = async <T>(work: () => T | Promise<T>): Promise<T> => {
    try {
      return await work();
    } catch (cause) {
      throw new Error(`kubeconfig ${paths.join(', ')}: context "${name}" ${messageOf(cause)}`, { cause });
    }
  };
  const { cluster = {} } = context;
  const server = await blamingContext(() => serverOf(cluster));
  const url = new URL(server);
  const stored = (): Promise<Stored> =>
    blamingContext(() => {
      const user = userOf(context, url);
      return { user, credentials: storedCredentials(context.cluster ?? {}, user) };
    });
  await stored();

  const plugin = new ExecPlugin();
  let provider: ReturnType<typeof authProviderOf> | undefined;
  return {
    server,
    namespace,
    proxy: await proxyOf(cluster, url),
    async credentials(fresh: boolean): Promise<Credentials> {
      // A new login may have rewritten the file.
      if (fresh) [context, provider] = [readContext(paths, name), undefined];
      const { user, credentials } = await stored();
      if (credentials.authorization) return credentials;
      if (user['auth-provider']) {
        const authorize = await (provider ??= authProviderOf(user));
        return { ...credentials, authorization: await authorize() };
      }
      if (!user.exec || credentials.tls.cert) return credentials;
      const { token, cert, key, expiresAt } = await plugin.credential(
        user.exec,
        cluster,
        credentials.tls.ca,
        fresh,
      );
      return {
        ...credentials,
        authorization: bearer(token),
        tls: { ...credentials.tls, cert, key },
        expiresAt,
      };
    },
  };
}

interface Stored {
  user: UserEntry;
  credentials: ReturnType<typeof storedCredentials>;
}

function serverOf({ server }: ClusterEntry): string {
  const url = server && (server.includes('://') ? server : `http://${server}`);
  if (!url || !/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new Error('has no valid cluster.server');
  return url.replace(/\/$/, '');
}

function userOf({ userName, user }: Context, server: URL): UserEntry {
  if (server.protocol === 'https:') {
    if (userName && !user) throw new Error(`names user "${userName}", which is not defined`);
    return user ?? {};
  }
  if (isLoopback(server)) return user ?? {};
  // As with kubectl, no secret crosses a network in the clear.
  return Object.fromEntries(Object.entries(user ?? {}).filter(([field]) => /^as($|-)/.test(field)));
}

async function proxyOf(cluster: ClusterEntry, server: URL): Promise<Cluster['proxy']> {
  const rules = server.protocol === 'https:' ? PROXY_RULES.https : PROXY_RULES.http;
  const named = cluster['proxy-url'];
  const proxy = named ? parseProxy(named, rules, "the kubeconfig's proxy-url") : proxyFor(server, rules);
  if (!proxy) return undefined;
  const { proxyAgent } = await import('./proxy-agent.js');
  const serverName = cluster['tls-server-name'] || unbracketed(server.hostname);
  return { host: proxy.host, createAgent: (options) => proxyAgent(proxy, server, serverName, options) };
}
