import { annotate } from '../api/core/change.js';
import { hasFinalizer, keyOf } from '../api/core/meta.js';
import type { Cluster } from '../api/ops-request/kubeblocks.js';
import { readRecord } from '../api/ops-request/record.js';
import { Annotation, OPS_FINALIZER, type OpsRequest } from '../api/ops-request/wire.js';
import { isDeletedAfterEnd } from '../domain/core/work.js';
import { CURRENT, type Dialect, LEGACY } from '../domain/ops-request/dialect.js';
import { isFinal, isUnsettled, opsRequest } from '../domain/ops-request/lifecycle.js';
import { requestLabels } from '../domain/ops-request/neighbours.js';
import { operationOf } from '../domain/ops-request/operations/index.js';
import { type Entry, formatQueue, parseQueue } from '../domain/ops-request/queue.js';
import { applyChanges } from '../kube/changes.js';
import { removeFinalizer } from '../kube/finalizers.js';
import { Controller, type Janitor, type JanitorContext, type Stoppable } from './controller.js';
import { labeller } from './labels.js';

export const opsRequestJanitor: Janitor = (context) => controllers(context, CURRENT);
export const legacyOpsRequestJanitor: Janitor = (context) => controllers(context, LEGACY);

function controllers(context: JanitorContext, dialect: Dialect): Stoppable[] {
  // A new request gets them when it is adopted. Until then its version is its place in the order of arrival.
  const labels = labeller(context, dialect.requests, (request) =>
    isFinal(request) || readRecord(request) ? requestLabels(request) : undefined,
  );
  return [staleEntries(context, dialect), labels, deletions(context, dialect)];
}

/** Lets a request go that had ended, and with it what it has left where it could own nothing. */
function deletions(context: JanitorContext, { requests }: Dialect): Stoppable {
  const { kube, settings } = context;
  const isDue = (request: OpsRequest): boolean =>
    hasFinalizer(request, OPS_FINALIZER) && isDeletedAfterEnd(opsRequest, request);
  return new Controller(context, {
    resource: requests,
    dependsOn: (request) => (isDue(request) ? [] : undefined),
    async tidy(request): Promise<void> {
      if (!isDue(request)) return;
      await applyChanges(kube, (await operationOf(request)?.leftovers?.(request, kube, settings)) ?? []);
      await removeFinalizer(kube, requests, request, OPS_FINALIZER);
    },
  });
}

/** Removes queue entries that no workflow will come back for. Whose turn it is then is for the waiters to settle. */
function staleEntries(context: JanitorContext, { clusters, requests }: Dialect): Stoppable {
  const { kube } = context;
  const entriesOf = ({ metadata }: Cluster): Entry[] =>
    parseQueue(metadata.annotations?.[Annotation.queue]) ?? [];
  const mayHoldEntry = (request: OpsRequest): boolean => !isFinal(request) || isUnsettled(request);

  return new Controller(context, {
    resource: clusters,
    dependsOn: (cluster) => {
      const keys = entriesOf(cluster).map(({ name }) =>
        keyOf({ namespace: cluster.metadata.namespace, name }),
      );
      return keys.length > 0 ? keys : undefined;
    },
    async tidy(cluster): Promise<void> {
      const entries = entriesOf(cluster);
      const kept: Entry[] = [];
      for (const entry of entries) {
        const request = await kube.find(requests, {
          namespace: cluster.metadata.namespace,
          name: entry.name,
        });
        if (request && mayHoldEntry(request)) kept.push(entry);
      }
      if (kept.length === entries.length) return;
      await applyChanges(kube, annotate(clusters, cluster, { [Annotation.queue]: formatQueue(kept) }));
    },
  }).recheckOnEnd(requests, (request) => (mayHoldEntry(request) ? keyOf(request.metadata) : undefined));
}
