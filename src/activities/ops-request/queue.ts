import { edit, mark } from '../../api/core/change.js';
import type { Cluster } from '../../api/ops-request/kubeblocks.js';
import { Annotation, type OpsRequest } from '../../api/ops-request/wire.js';
import { dialectOf } from '../../domain/ops-request/dialect.js';
import { membersOf } from '../../domain/ops-request/queue-members.js';
import {
  type Entry,
  formatQueue,
  parseQueue,
  settle,
  type Settlement,
} from '../../domain/ops-request/queue.js';
import { cancelledByController } from '../../domain/ops-request/status.js';
import { applyChanges } from '../../kube/changes.js';
import { type Context, Subject } from './subject.js';

/** Read them after the Cluster, so that every request in its queue that still exists is among them. */
export function listRequests({ kube, resource, ref }: Context): Promise<OpsRequest[]> {
  return kube.list(resource, { namespace: ref.namespace });
}

export function storedQueue({ metadata }: Cluster): Entry[] | undefined {
  return parseQueue(metadata.annotations?.[Annotation.queue]);
}

export function settleQueue(cluster: Cluster, all: OpsRequest[], joining?: string): Settlement {
  return settle(storedQueue(cluster), membersOf(cluster.metadata.name, all), joining);
}

/** The waiters are cancelled first: once the failed entry is gone, nothing would say that they should be. */
export async function writeQueue(
  context: Context,
  cluster: Cluster,
  all: OpsRequest[],
  { entries, doomed }: Settlement,
): Promise<void> {
  for (const { name, because } of doomed) {
    const waiter = all.find(({ metadata }) => metadata.name === name);
    const message = `Cancelled, because request ${because} ahead of it has failed`;
    if (waiter) await new Subject(context, waiter).end(cancelledByController(message));
  }
  const annotations = { [Annotation.queue]: formatQueue(entries) };
  await applyChanges(
    context.kube,
    edit(dialectOf(context.resource).clusters, cluster, (copy) => mark(copy, 'annotations', annotations)),
  );
}

export async function repairQueue(context: Context, cluster: Cluster, all: OpsRequest[]): Promise<void> {
  await writeQueue(context, cluster, all, settleQueue(cluster, all));
}
