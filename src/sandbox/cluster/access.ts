import { readFile, writeFile } from 'node:fs/promises';
import { stringify } from 'yaml';
import { KubeClient } from '../../kube/client.js';
import type { Credentials } from '../../kube/cluster.js';
import { HttpTransport } from '../../kube/transport.js';

/** The API server's own limit. The operator gives up sooner and retries, but our callers do not retry. */
const REQUEST_TIMEOUT_MS = 60_000;

/** Where the API server is, and who we are to it. */
export interface Access {
  url: string;
  caFile: string;
  token: string;
}

export function connect({ url, caFile, token }: Access, userAgent: string): KubeClient {
  const credentials = async (): Promise<Credentials> => ({
    authorization: `Bearer ${token}`,
    tls: { ca: await readFile(caFile, 'utf8') },
  });
  const transport = new HttpTransport({ server: url, credentials }, userAgent);
  transport.requestTimeoutMs = REQUEST_TIMEOUT_MS;
  return new KubeClient(transport);
}

export async function writeKubeconfig(path: string, { url, caFile, token }: Access): Promise<void> {
  const name = 'sandglass-sandbox';
  const cluster = { server: url, 'certificate-authority-data': await readFile(caFile, 'base64') };
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  await writeFile(path, stringify(kubeconfig), { mode: 0o600 });
}
