import { LIMITS, overLimit, oversizedAnnotations } from '../../api/core/limits.js';
import { isDeleting } from '../../api/core/meta.js';
import type { Cluster } from '../../api/ops-request/kubeblocks.js';
import { isRecordDamaged, readRecord } from '../../api/ops-request/record.js';
import { Annotation, type OpsRequest, type Phase } from '../../api/ops-request/wire.js';
import { dialectOf } from '../../domain/ops-request/dialect.js';
import {
  clusterNameOf,
  isFinal,
  isPending,
  isUnderWay,
  opsRequest,
  ordersOf,
} from '../../domain/ops-request/lifecycle.js';
import { operationOf, operationsOf } from '../../domain/ops-request/operations/index.js';
import type { Operation } from '../../domain/ops-request/operations/operation.js';
import { resolveOrders } from '../../domain/ops-request/orders-at-turn.js';
import type { Progress } from '../../domain/ops-request/progress.js';
import { findTarget, Scene } from '../../domain/ops-request/scene.js';
import {
  cancelled,
  clusterNotFound,
  failed,
  RECEIVED,
  refused,
  typeNotSupported,
  withConditions,
} from '../../domain/ops-request/status.js';
import { type Context, progressOfEnded, Subject } from './subject.js';

/** A request that may go on, with its Cluster and its type. */
export interface Job {
  subject: Subject;
  scene: Scene;
  operation: Operation;
}

/** How every step before the end begins. It does its work only if the request is still in one of `phases`. */
export async function during(
  context: Context,
  phases: Phase[],
  work: (job: Job) => Promise<Progress>,
): Promise<Progress> {
  const { kube, ref, now } = context;
  const request = await context.read();
  if (!request) return { stage: 'Gone' };
  // Deleting never rolls back, and never cuts short a write that may have begun.
  const outlastsDeletion = request.status?.phase === 'Creating' || request.status?.phase === 'Running';
  if (isFinal(request) || !opsRequest.hasWork(request) || (isDeleting(request) && !outlastsDeletion)) {
    return progressOfEnded(request);
  }

  const dialect = dialectOf(request);
  const operation = operationOf(request);
  const name = clusterNameOf(request);
  const found = await findCluster(context, request, operation);
  if (found && isDeleting(found) && dialect.goesWithCluster && !operation?.ownsCluster) {
    await kube.delete(context.resource, ref);
    return { stage: 'Ended', outcome: 'Deleted', message: `Cluster ${name} is being deleted` };
  }

  const subject = new Subject(context, request);
  // Before the record, for which there may be no room.
  const oversized = isPending(request) && !readRecord(request) && oversizedAnnotations(request);
  if (oversized) return subject.end(refused(oversized));
  // What it had begun, and on which Cluster, can no longer be known.
  if (isUnderWay(request) && isRecordDamaged(request))
    return subject.end(failed(`annotation ${Annotation.record} cannot be read. What was written stands`));
  await subject.adopt(found);
  if (!request.status?.phase) {
    await subject.save({
      ...withConditions(subject.status, [{ ...dialect.waiting, message: RECEIVED }], now),
      phase: 'Pending',
    });
  }
  if (!operation) {
    const served = [...operationsOf(request).keys()].join(', ');
    return subject.end(
      typeNotSupported(`spec.type: ${request.spec?.type ?? ''} is not served; these are: ${served}`),
    );
  }
  const isYetToBeMade = operation.ownsCluster && request.status?.phase !== 'Running';
  const cluster = found ?? (isYetToBeMade ? blankCluster(request) : undefined);
  if (!cluster)
    return subject.end(clusterNotFound(`spec.${dialect.clusterField}: there is no Cluster "${name}"`));
  if (isPending(request) && request.spec?.cancel)
    return subject.end(cancelled('Cancelled before it started'));

  const named = operation.components(ordersOf(subject.request), cluster);
  const excess =
    isPending(request) && overLimit(`spec.${operation.field}`, named.length, LIMITS.components, 'components');
  if (excess) return subject.end(refused(excess));
  const unknown = named.find((component) => !findTarget(cluster, component.name));
  if (unknown) {
    const ending = isPending(request) ? refused : failed;
    return subject.end(
      ending(`${unknown.field}: Cluster ${name} has no component or sharding "${unknown.name}"`),
    );
  }

  const scene = new Scene(kube, subject.request, cluster, context.settings, now);
  const mistake = isPending(request) && (await resolveOrders(scene));
  if (mistake) return subject.end(mistake);
  const isDue = phases.includes(subject.status.phase ?? 'Pending');
  const progress = isDue ? await work({ subject, scene, operation }) : { stage: stageOf(subject.request) };
  const components = [...new Set(named.map((component) => component.name))].join(', ');
  const title = `${request.spec?.type ?? ''} of ${components || name}`;
  return { phase: subject.status.phase, title, ...progress };
}

/** Another Cluster of the same name is not the request's. */
async function findCluster(
  { kube, ref }: Context,
  request: OpsRequest,
  operation?: Operation,
): Promise<Cluster | undefined> {
  const { clusters } = dialectOf(request);
  const cluster = await kube.find(clusters, { namespace: ref.namespace, name: clusterNameOf(request) });
  if (!cluster) return undefined;
  const { uid } = cluster.metadata;
  const isOwn =
    operation?.ownsCluster?.(request, cluster) ?? uid === (readRecord(request)?.started?.clusterUid ?? uid);
  return isOwn ? cluster : undefined;
}

function blankCluster(request: OpsRequest): Cluster {
  const { namespace, creationTimestamp } = request.metadata;
  const metadata = {
    namespace,
    name: clusterNameOf(request),
    uid: '',
    resourceVersion: '',
    creationTimestamp,
  };
  return { metadata, spec: {} };
}

export function stageOf({ status }: OpsRequest): Progress['stage'] {
  const phase = status?.phase;
  return phase === 'Creating' || phase === 'Running' || phase === 'Cancelling' ? phase : 'Unchecked';
}
