import type { KubeObject } from '../../api/core/meta.js';
import { serviceAccounts } from '../../api/core/objects.js';
import type { KubeClient } from '../../kube/client.js';
import { waitFor } from '../wait-for.js';

const TOKEN_LIFETIME_SECONDS = 365 * 24 * 3600;

/** A namespace takes no pods until the controller manager has given it this account. */
export function findDefaultAccount(kube: KubeClient, namespace: string): Promise<KubeObject | undefined> {
  return kube.find(serviceAccounts, { namespace, name: 'default' });
}

export async function awaitServiceAccount(kube: KubeClient, namespace: string): Promise<void> {
  await waitFor(`the default service account of ${namespace}`, () => findDefaultAccount(kube, namespace));
}

export async function requestToken(kube: KubeClient, namespace: string, name: string): Promise<string> {
  const { status } = await kube.request<{ status: { token: string } }>({
    method: 'POST',
    path: `/api/v1/namespaces/${encodeURIComponent(namespace)}/serviceaccounts/${encodeURIComponent(name)}/token`,
    body: { spec: { expirationSeconds: TOKEN_LIFETIME_SECONDS } },
  });
  return status.token;
}
