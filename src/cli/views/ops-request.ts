import { edit } from '../../api/core/change.js';
import { SECOND } from '../../api/core/time.js';
import { Annotation, type OpsRequest } from '../../api/ops-request/wire.js';
import { dialectOf } from '../../domain/ops-request/dialect.js';
import {
  clusterNameOf,
  dependenciesOf,
  expiresAt,
  isFinal,
  isPending,
  legacyOpsRequest,
  opsRequest,
  preconditionSeconds,
  timesOutAt,
} from '../../domain/ops-request/lifecycle.js';
import { aheadOf, parseQueue } from '../../domain/ops-request/queue.js';
import { detailKey } from '../../domain/ops-request/status.js';
import { isCancellable } from '../../domain/ops-request/undo.js';
import type { KubeClient } from '../../kube/client.js';
import { undoOperation } from '../actions/ops-undo.js';
import { type Details, type KindView, nextTimer, type Row, type Steering } from './view.js';

const STATES = { Pending: 'pending', Processing: 'active', Succeed: 'done', Failed: 'failed' } as const;

export const operationView: KindView<OpsRequest> = {
  kind: opsRequest,
  details,
  verbs: { cancel },
  undo: undoOperation,
};
export const legacyOperationView: KindView<OpsRequest> = { ...operationView, kind: legacyOpsRequest };

async function details(request: OpsRequest, kube: KubeClient): Promise<Details> {
  const rows = Object.values(request.status?.components ?? {}).flatMap(({ progressDetails = [] }) =>
    progressDetails.map((detail): Row => {
      const label = detailKey(detail);
      return { state: STATES[detail.status], label, note: detail.message?.replace(`${label} `, '') };
    }),
  );
  const turnAt = Date.parse(
    request.metadata.annotations?.[Annotation.queueEndTime] ?? request.metadata.creationTimestamp,
  );
  const awaitsCluster =
    isPending(request) && opsRequest.summarise(request).message?.startsWith('Waiting for Cluster');
  const timer = nextTimer({
    'it times out': timesOutAt(request),
    'it gives up on the Cluster':
      awaitsCluster && preconditionSeconds(request) > 0
        ? turnAt + preconditionSeconds(request) * SECOND
        : undefined,
    'its TTL deletes it': expiresAt(request),
  });
  return { rows, timer, notes: isPending(request) ? await blockers(request, kube) : [] };
}

/** Follows the queue and the dependencies, to the request that is not itself waiting for another. */
async function blockers(request: OpsRequest, kube: KubeClient): Promise<Details['notes']> {
  const { namespace } = request.metadata;
  const { requests, clusters } = dialectOf(request);
  const all = (await kube.list(requests, { namespace })).filter((each) => !isFinal(each));
  const chain = [request];
  for (let last: OpsRequest | undefined = request; last && isPending(last);) {
    const cluster = await kube.find(clusters, { namespace, name: clusterNameOf(last) });
    const entries = parseQueue(cluster?.metadata.annotations?.[Annotation.queue]) ?? [];
    const own: string = last.metadata.name;
    const isQueued = entries.some(({ name, inQueue }) => name === own && inQueue);
    const names: (string | undefined)[] = [
      isQueued ? aheadOf(entries, own)?.name : undefined,
      ...dependenciesOf(last),
    ];
    last = names
      .flatMap((name) => all.filter(({ metadata }) => metadata.name === name))
      .find(({ metadata }) => !chain.some((seen) => seen.metadata.uid === metadata.uid));
    if (last) chain.push(last);
  }

  const root = chain.at(-1);
  if (!root || root === request) return [];
  const { title, phase, message = '' } = opsRequest.summarise(root);
  return [
    {
      label: 'Behind',
      text: chain
        .slice(1)
        .map(({ metadata }) => `ops/${metadata.name}`)
        .join(', behind '),
    },
    { label: 'Cause', text: `That ${title} is ${phase}: ${message}` },
    { label: 'Remedy', text: `Wait for it, or run: ${wayToEnd(root)}` },
  ];
}

function wayToEnd(request: OpsRequest): string {
  const { name, namespace = '' } = request.metadata;
  if (isPending(request) || isCancellable(request)) return `sandglass cancel ops/${name}`;
  if (!dialectOf(request).hasQueue) return `sandglass unstick cluster/${clusterNameOf(request)}`;
  return `kubectl -n ${namespace} patch opsrequest ${name} --type merge -p '{"spec":{"timeoutSeconds":1}}'`;
}

function cancel(request: OpsRequest, kube: KubeClient): Steering {
  const { requests } = dialectOf(request);
  if (isFinal(request)) throw new Error('it has already ended');
  if (isCancellable(request)) {
    const effect = 'is cancelled: whatever it has written is written back';
    if (request.spec?.cancel) return { effect: 'was already cancelled, so nothing has changed' };
    return {
      effect,
      changes: edit(requests, request, (copy) => Object.assign(copy.spec ?? {}, { cancel: true })),
    };
  }
  // KubeBlocks' CRD takes `cancel` on no other type.
  if (isPending(request))
    return { effect: 'is deleted before its start', write: () => kube.delete(requests, request.metadata) };
  throw new Error(
    `it cannot be rolled back once it has started. To stop waiting for it, run: ${wayToEnd(request)}`,
  );
}
