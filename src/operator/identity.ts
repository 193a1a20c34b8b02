import type { KubeClient } from '../kube/client.js';
import { hasReason, ignoring, messageOf } from '../kube/errors.js';
import type { ObjectName } from '../resources/core/meta.js';
import { namespaces } from '../resources/core/objects.js';
import type { OperatorConfig } from './config.js';

/** What sets this installation on this cluster apart from every other that shares its Temporal namespace. */
export interface Identity {
  clusterId: string;
  taskQueue: string;
  lease: ObjectName;
}

export async function identify(kube: KubeClient, config: OperatorConfig): Promise<Identity> {
  const clusterId = config.clusterId ?? (await kube.get(namespaces, { name: 'kube-system' })).metadata.uid;
  const namespace =
    config.leaseNamespace ?? config.cluster.namespace ?? (await serviceAccountNamespace(kube));
  const name = `${config.installation}-${clusterId}`;
  return { clusterId, taskQueue: name, lease: { namespace: namespace ?? 'default', name } };
}

/** For a kubeconfig that holds a service account's token and names no namespace. */
async function serviceAccountNamespace(kube: KubeClient): Promise<string | undefined> {
  const review = kube.request<{ status?: { userInfo?: { username?: string } } }>({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
  });
  // An API server that is starting forbids everything. A guess now would put this replica on another Lease.
  const answer = await ignoring(review, 'ResourceAbsent').catch((cause: unknown) => {
    if (!hasReason(cause, 'Forbidden')) throw cause;
    throw new Error(`${messageOf(cause)}; if this lasts, pass --namespace`, { cause });
  });
  const username = answer?.status?.userInfo?.username;
  return /^system:serviceaccount:([^:]+):/.exec(username ?? '')?.[1];
}
