import { isDeleting } from '../../api/core/meta.js';
import { services } from '../../api/core/objects.js';
import type { Cluster } from '../../api/ops-request/kubeblocks.js';
import { readRecord } from '../../api/ops-request/record.js';
import type { OpsRequest } from '../../api/ops-request/wire.js';
import { dialectOf } from '../../domain/ops-request/dialect.js';
import { eventsOf } from '../../domain/ops-request/events.js';
import { clusterNameOf, isFinal, opsRequest, resultOfEnded } from '../../domain/ops-request/lifecycle.js';
import { ObservedState } from '../../domain/ops-request/observed.js';
import { operationOf } from '../../domain/ops-request/operations/index.js';
import type { OpsResult } from '../../domain/ops-request/result.js';
import type { Context, RequestContext } from '../../domain/ops-request/steps/context.js';
import type { KubeClient } from '../../kube/client.js';
import { KubeError } from '../../kube/errors.js';
import { asItIs, type Model } from '../engine/model.js';
import { callAgents } from './kbagent.js';

/** For the steps that need no Cluster, and also serve a request that has ended. */
export const requestModel: Model<RequestContext, OpsResult> = {
  ...asItIs<OpsRequest>(),
  observe: (_request, _state, { kube }) => ({ reader: kube }),
  eventsOf,
};

export const model: Model<Context, OpsResult> = {
  ...asItIs<OpsRequest>(),
  eventsOf,
  guard(request) {
    // Deleting never rolls back, and never cuts short a write that may have begun.
    const outlastsDeletion = request.status?.phase === 'Creating' || request.status?.phase === 'Running';
    const isOver =
      isFinal(request) || !opsRequest.hasWork(request) || (isDeleting(request) && !outlastsDeletion);
    return isOver ? { result: resultOfEnded(request) } : undefined;
  },
  async observe(request, _state, { kube, settings, now }) {
    const cluster = await findCluster(kube, request);
    return Object.assign(new ObservedState(kube, request, cluster ?? blankCluster(request), settings, now), {
      hasCluster: cluster !== undefined,
      tryService: (service) =>
        kube.create(services, service, { dryRun: 'All' }).then(() => undefined, refusalIn),
      callAgents: async (...call) => ({ ...(await callAgents(...call)), at: kube.now() }),
    } satisfies Partial<Context['observed']>);
  },
};

/** Another Cluster of the same name is not the request's. */
async function findCluster(kube: KubeClient, request: OpsRequest): Promise<Cluster | undefined> {
  const { namespace } = request.metadata;
  const cluster = await kube.find(dialectOf(request).clusters, { namespace, name: clusterNameOf(request) });
  if (!cluster) return undefined;
  const { uid } = cluster.metadata;
  const isOwn =
    operationOf(request)?.ownsCluster?.(request, cluster) ??
    uid === (readRecord(request)?.started?.clusterUid ?? uid);
  return isOwn ? cluster : undefined;
}

function blankCluster(request: OpsRequest): Cluster {
  const { namespace, creationTimestamp } = request.metadata;
  const name = clusterNameOf(request);
  return { metadata: { namespace, name, uid: '', resourceVersion: '', creationTimestamp }, spec: {} };
}

function refusalIn(error: unknown): string {
  if (error instanceof KubeError && [400, 403, 409, 422].includes(error.code)) return error.message;
  throw error;
}
