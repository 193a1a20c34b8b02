import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import type { Credentials } from './cluster.js';
import { messageOf } from './errors.js';
import type { ClusterEntry, UserEntry } from './kubeconfig-files.js';
import { decodeText, readText } from './text-file.js';

/** What a context's entries and the files that they name say, with no plugin run. */
export function storedCredentials(
  cluster: ClusterEntry,
  user: UserEntry,
): Credentials & { tls: { ca?: string } } {
  const basic =
    user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  return {
    authorization: bearer(tokenOf(user)) ?? (basic || undefined),
    headers: impersonation(user),
    tls: {
      ca: authorityOf(cluster),
      ...certificateOf(user),
      servername: cluster['tls-server-name'] || undefined,
      rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
      // Go trusts whatever certificate it is given, and OpenSSL by default only a root.
      allowPartialTrustChain: true,
    },
  };
}

export function bearer(token: string | null | undefined): string | undefined {
  const trimmed = token?.trim();
  if (trimmed && /[^ -~]/.test(trimmed))
    throw new Error('has a token with control characters, or not in ASCII');
  return trimmed ? `Bearer ${trimmed}` : undefined;
}

/** `auth-provider` is what plugins replaced. client-node knows its kinds, and costs 80 MB, so it loads only here. */
export async function authProviderOf({
  'auth-provider': authProvider,
}: UserEntry): Promise<() => Promise<string | undefined>> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ name: '', server: '', skipTLSVerify: false }, { name: '', authProvider });
  return async () => {
    const options: RequestOptions & { headers: Record<string, string | undefined> } = { headers: {} };
    await config.applyToHTTPSOptions(options).catch((cause: unknown) => {
      throw new Error('the auth-provider cannot renew the token here. Run any kubectl command to renew it', {
        cause,
      });
    });
    return options.headers.Authorization;
  };
}

function tokenOf({ token, tokenFile }: UserEntry): string | null | undefined {
  if (tokenFile && existsSync(tokenFile)) return readText(tokenFile);
  if (tokenFile && !token) throw new Error(`has no tokenFile at ${tokenFile}`);
  return token;
}

function impersonation(user: UserEntry): Credentials['headers'] {
  const extra = Object.entries(user['as-user-extra'] ?? {});
  const headers = [
    ['impersonate-user', [user.as]] as const,
    ['impersonate-uid', [user['as-uid']]] as const,
    ['impersonate-group', user['as-groups']] as const,
    ...extra.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values] as const),
  ].flatMap(([name, values]) => {
    // Node writes a header in Latin-1, and the server reads UTF-8.
    const lines = (values ?? []).flatMap((value) => (value ? [Buffer.from(value).toString('latin1')] : []));
    return lines.length > 0 ? [[name, lines] as const] : [];
  });
  // Ignoring them would act with more rights than were meant.
  if (headers.length > 0 && !user.as)
    throw new Error('has as-groups, as-uid or as-user-extra, which need a user in as');
  return Object.fromEntries(headers);
}

function authorityOf(cluster: ClusterEntry): string | undefined {
  try {
    const ca = pem(cluster['certificate-authority-data'], cluster['certificate-authority']);
    if (ca) new X509Certificate(ca);
    return ca || undefined;
  } catch (cause) {
    throw new Error(`has an unusable certificate-authority: ${messageOf(cause)}`, { cause });
  }
}

function certificateOf(user: UserEntry): { cert?: string; key?: string } {
  try {
    const cert = pem(user['client-certificate-data'], user['client-certificate']);
    if (cert === undefined) return {};
    const key = pem(user['client-key-data'], user['client-key']);
    if (!cert || !key) throw new Error('client-certificate and client-key must both have content');
    createSecureContext({ cert, key });
    return { cert, key };
  } catch (cause) {
    throw new Error(`has an unusable certificate or key: ${messageOf(cause)}`, { cause });
  }
}

function pem(data: string | null | undefined, file: string | null | undefined): string | undefined {
  if (data) return decodeText(Buffer.from(data, 'base64'));
  return file ? readText(file) : undefined;
}
