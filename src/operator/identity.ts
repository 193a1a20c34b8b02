import type { ObjectMeta, ObjectName } from '../api/core/meta.js';
import { namespaces } from '../api/core/objects.js';
import { MANAGED_BY } from '../api/crd.js';
import { type Installation, SERVES } from '../api/installation.js';
import { kindKeyOf } from '../api/request.js';
import type { KubeClient } from '../kube/client.js';
import { hasReason, messageOf } from '../kube/errors.js';
import { type User, whoAmI } from '../kube/who-am-i.js';
import type { OperatorConfig } from './config.js';

/** What sets this installation on this cluster apart from every other that shares its Temporal namespace. */
export interface Identity {
  clusterId: string;
  taskQueue: string;
  lease: ObjectName;
  user?: User;
}

export async function identify(kube: KubeClient, config: OperatorConfig): Promise<Identity> {
  const clusterId = config.clusterId ?? (await kube.get(namespaces, { name: 'kube-system' })).metadata.uid;
  const stated = config.leaseNamespace ?? config.cluster.namespace;
  // An API server that is starting forbids everything. A guess now would put this replica on another Lease.
  const user = await whoAmI(kube).catch((cause: unknown) => {
    if (!hasReason(cause, 'Forbidden')) throw cause;
    if (stated === undefined)
      throw new Error(`${messageOf(cause)}; if this lasts, pass --namespace`, { cause });
    return undefined;
  });
  // For a kubeconfig that holds a service account's token and names no namespace.
  const namespace = stated ?? /^system:serviceaccount:([^:]+):/.exec(user?.username ?? '')?.[1] ?? 'default';
  const name = `${config.installation}-${clusterId}`;
  return { clusterId, taskQueue: name, lease: { namespace, name }, user };
}

export function leaseMarks(
  { clusterId, user }: Identity,
  { kinds, namespaces: served, settings, receivers }: OperatorConfig,
): Pick<ObjectMeta, 'labels' | 'annotations'> {
  const installation: Installation = {
    clusterId,
    kinds: kinds.map(({ routes }) => kindKeyOf(routes.kind)),
    namespaces: served,
    user,
    kruiseRollouts: settings.kruiseRollouts,
    traffic: settings.traffic,
    notifications: receivers && {
      receivers: receivers.current.map(({ name }) => name),
      problem: receivers.problem,
    },
  };
  return {
    labels: { [MANAGED_BY.key]: MANAGED_BY.value },
    annotations: { [SERVES]: JSON.stringify(installation) },
  };
}
