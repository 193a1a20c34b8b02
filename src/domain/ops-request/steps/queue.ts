import { annotate } from '../../../api/core/change.js';
import type { Cluster } from '../../../api/ops-request/kubeblocks.js';
import { Annotation, type OpsRequest } from '../../../api/ops-request/wire.js';
import { dialectOf } from '../dialect.js';
import { membersOf } from '../queue-members.js';
import { type Entry, formatQueue, parseQueue, settle, type Settlement } from '../queue.js';
import { cancelledByController, type Outcome } from '../status.js';
import { type Context, endOthers, type RequestContext, type Writes } from './context.js';

export function storedQueue({ metadata }: Cluster): Entry[] | undefined {
  return parseQueue(metadata.annotations?.[Annotation.queue]);
}

export function storedEntry({ object, observed }: Context): Entry | undefined {
  return storedQueue(observed.cluster)?.find(({ name }) => name === object.metadata.name);
}

export function settleQueue(cluster: Cluster, all: OpsRequest[], joining?: string): Settlement {
  return settle(storedQueue(cluster), membersOf(cluster.metadata.name, all), joining);
}

/** The waiters are cancelled first: once the failed entry is gone, nothing would say that they should be. */
export function queueWrites(
  { object, now }: RequestContext,
  cluster: Cluster,
  all: OpsRequest[],
  { entries, doomed } = settleQueue(cluster, all),
): Writes {
  const waiters = doomed.flatMap(({ name, because }): [OpsRequest, Outcome][] => {
    const waiter = all.find(({ metadata }) => metadata.name === name);
    const message = `Cancelled, because request ${because} ahead of it has failed`;
    return waiter ? [[waiter, cancelledByController(message)]] : [];
  });
  const { changes, events } = endOthers(waiters, now);
  const queue = annotate(dialectOf(object).clusters, cluster, { [Annotation.queue]: formatQueue(entries) });
  return { changes: [...changes, ...queue], events };
}
