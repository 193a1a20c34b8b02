import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import type { ClientConfigProfile, ClientConnectConfig, ConfigDataSource } from '@temporalio/envconfig';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { messageOf } from '../kube/errors.js';
import { PROXY_RULES, proxyFor } from '../kube/proxy.js';
import { readText } from '../kube/text-file.js';

export interface TemporalConfig {
  namespace: string;
  connection: ClientConnectConfig['connectionOptions'] &
    Pick<NativeConnectionOptions, 'proxy'> & { address: string };
}

const DEFAULT_PORT = 7233;

export async function loadTemporalConfig(apiKeyFile?: string): Promise<TemporalConfig> {
  const { loadClientConfigProfile, toClientOptions } = await import('@temporalio/envconfig');
  const load = (): ClientConfigProfile => {
    const path = configFile();
    try {
      return loadClientConfigProfile({
        configSource: existsSync(path) ? { data: readText(path) } : undefined,
      });
    } catch (error) {
      // The library trips over a configuration file that has no profiles.
      if (error instanceof TypeError) return loadClientConfigProfile({ disableFile: true });
      // The parser's own message quotes the file, the API key included.
      const { line } = error as { line?: number };
      throw line ? new Error(`${path} is not valid TOML at line ${line}`) : error;
    }
  };
  try {
    const profile = load();
    // The library would drop the one that is there, and connect without.
    if (!profile.tls?.clientCert !== !profile.tls?.clientKey)
      throw new Error('the TLS client certificate and its key must be set together');
    const { namespace = 'default', connectionOptions } = toClientOptions(withFilesRead(profile));
    const { address = 'localhost' } = connectionOptions;
    if (!/^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i.test(address) || !URL.canParse(`http://${address}`)) {
      throw new Error(`TEMPORAL_ADDRESS is ${JSON.stringify(address)}; expected HOST:PORT`);
    }
    checkTls(connectionOptions.tls);
    const apiKey = apiKeyFile === undefined ? connectionOptions.apiKey : readText(apiKeyFile).trim();
    // gRPC would refuse it too, but quote it in its error.
    if ((apiKeyFile !== undefined || apiKey) && (typeof apiKey !== 'string' || !/^[!-~]+$/.test(apiKey)))
      throw new Error(
        `the API key in ${apiKeyFile ?? 'TEMPORAL_API_KEY'} is empty, or has spaces or control characters`,
      );
    const target = /:\d+$/.test(address) ? address : `${address}:${DEFAULT_PORT}`;
    return {
      namespace,
      connection: { ...connectionOptions, address: target, apiKey, proxy: proxyTo(target) },
    };
  } catch (cause) {
    throw new Error(`bad Temporal settings: ${messageOf(cause)}`, { cause });
  }
}

/** Where the library looks too. It would take the file for UTF-8, and does not tell its path. */
function configFile(): string {
  const { TEMPORAL_CONFIG_FILE, XDG_CONFIG_HOME, HOME = '/', APPDATA = '/' } = process.env;
  const folders: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(HOME, 'Library', 'Application Support'),
    win32: APPDATA,
  };
  const folder = folders[process.platform] ?? (XDG_CONFIG_HOME || join(HOME, '.config'));
  return TEMPORAL_CONFIG_FILE ?? join(folder, 'temporalio', 'temporal.toml');
}

function withFilesRead({ tls, ...profile }: ClientConfigProfile): ClientConfigProfile {
  if (!tls || tls.disabled) return { ...profile, tls };
  const read = (source?: ConfigDataSource): ConfigDataSource | undefined =>
    source && 'path' in source ? { data: Buffer.from(readText(source.path)) } : source;
  const [serverCACert, clientCert, clientKey] = [tls.serverCACert, tls.clientCert, tls.clientKey].map(read);
  return { ...profile, tls: { ...tls, serverCACert, clientCert, clientKey } };
}

/** Decided here, once, so that the client and the worker cannot differ. */
function proxyTo(address: string): TemporalConfig['connection']['proxy'] {
  const proxy = proxyFor(new URL(`https://${address}`), PROXY_RULES.grpc);
  if (!proxy) return undefined;
  const { hostname, port, username, password } = proxy;
  return {
    type: 'http-connect',
    targetHost: `${hostname}:${port || 80}`,
    basicAuth: username ? { username: unescape(username), password: unescape(password) } : undefined,
  };
}

function checkTls(tls: TemporalConfig['connection']['tls']): void {
  if (typeof tls !== 'object' || !tls) return;
  const { serverRootCACertificate: authority, clientCertPair: pair } = tls;
  try {
    if (authority) new X509Certificate(authority);
  } catch (cause) {
    throw new Error(`the certificate of the TLS authority is unusable: ${messageOf(cause)}`, { cause });
  }
  try {
    if (pair && !new X509Certificate(pair.crt).checkPrivateKey(createPrivateKey(Buffer.from(pair.key))))
      throw new Error('they do not belong together');
  } catch (cause) {
    throw new Error(`the TLS client certificate or its key is unusable: ${messageOf(cause)}`, { cause });
  }
}
