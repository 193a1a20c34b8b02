import { hasFinalizer, isDeleting } from '../../api/core/meta.js';
import { SECOND } from '../../api/core/time.js';
import { isRecordDamaged, readRecord } from '../../api/ops-request/record.js';
import {
  Annotation,
  EVENT_SOURCE,
  type FrozenSpec,
  OPS_FINALIZER,
  type OpsRequest,
} from '../../api/ops-request/wire.js';
import type { RequestKind } from '../../api/request.js';
import { expiryOf } from '../core/expiry.js';
import { changeOf } from './change.js';
import { CURRENT, dialectOf, LEGACY } from './dialect.js';
import type { Order } from './edits.js';
import type { OpsResult } from './result.js';
import { standingOf } from './standing.js';
import { outcomeMessage } from './status.js';
import { OUTCOMES, summariseOperation } from './summary.js';

export const opsRequest: RequestKind<OpsRequest> = {
  resource: CURRENT.requests,
  workflowType: 'opsRequest',
  annotations: [
    Annotation.record,
    Annotation.replicas,
    Annotation.onlyResources,
    Annotation.fromRole,
    Annotation.undoes,
  ],
  eventSource: EVENT_SOURCE,
  hasWork: (request) =>
    isDeleting(request)
      ? hasFinalizer(request, OPS_FINALIZER)
      : !isFinal(request) || isUnsettled(request) || expiresAt(request) !== undefined,
  targetOf: (request) => `Cluster/${clusterNameOf(request)}`,
  summarise: (request) => ({ ...summariseOperation(request), change: changeOf(request, orderOf(request)) }),
  standingOf: (request) => standingOf(request, orderOf(request)),
  hasTtl: ({ spec }) =>
    [spec?.ttlSecondsAfterSucceed, spec?.ttlSecondsAfterUnsuccessfulCompletion].some((ttl = 0) => ttl > 0),
};

export const legacyOpsRequest: RequestKind<OpsRequest> = {
  ...opsRequest,
  resource: LEGACY.requests,
  variant: 'legacy',
  annotations: [Annotation.record, Annotation.undoes],
};

export function isFinal({ status }: OpsRequest): boolean {
  return ['Succeed', 'Failed', 'Cancelled', 'Aborted'].includes(status?.phase ?? '');
}

export function isPending({ status }: OpsRequest): boolean {
  return (status?.phase ?? 'Pending') === 'Pending';
}

/** Past `Pending`, and not yet at its end. */
export function isUnderWay(request: OpsRequest): boolean {
  return !isPending(request) && !isFinal(request);
}

/** One that upstream ended has no record, and has been cleaned up after. */
export function isUnsettled(request: OpsRequest): boolean {
  const record = readRecord(request);
  return record ? !record.settled : isRecordDamaged(request);
}

export function clusterNameOf(request: OpsRequest): string {
  return readRecord(request)?.started?.clusterName ?? request.spec?.[dialectOf(request).clusterField] ?? '';
}

export function frozenSpecOf(request: OpsRequest): FrozenSpec {
  return structuredClone(readRecord(request)?.started?.orders) ?? request.spec ?? {};
}

export function orderOf(request: OpsRequest): Order {
  return {
    dialect: dialectOf(request).name,
    cluster: clusterNameOf(request),
    type: request.spec?.type ?? '',
    spec: readRecord(request)?.started?.orders ?? request.spec ?? {},
    annotations: request.metadata.annotations,
  };
}

export function dependenciesOf({ metadata }: OpsRequest): string[] {
  return commaList(metadata.annotations?.[Annotation.dependsOn]);
}

export function commaList(text = ''): string[] {
  return [...new Set(text.split(/[\s,]+/).filter(Boolean))];
}

export function startedAt({ status, metadata }: OpsRequest): number {
  return Date.parse(status?.startTimestamp ?? metadata.creationTimestamp);
}

/** Time in the queue is free. */
export function timesOutAt(request: OpsRequest): number | undefined {
  const seconds = request.spec?.timeoutSeconds ?? 0;
  return seconds > 0 && isUnderWay(request) ? startedAt(request) + seconds * SECOND : undefined;
}

export function expiresAt(request: OpsRequest): number | undefined {
  const { spec, status } = request;
  const ttl =
    status?.phase === 'Succeed' ? spec?.ttlSecondsAfterSucceed : spec?.ttlSecondsAfterUnsuccessfulCompletion;
  if (!isFinal(request) || !status?.completionTimestamp || ttl === undefined || ttl <= 0) return undefined;
  return expiryOf(request, status.completionTimestamp, ttl);
}

/** How long it may wait for its Cluster's phase, or for its preconditions. */
export function preconditionSeconds(request: OpsRequest): number {
  return Math.max(request.spec?.[dialectOf(request).waitField] ?? 0, 0);
}

export function stageOf({ status }: OpsRequest): OpsResult['stage'] {
  const phase = status?.phase;
  return phase === 'Creating' || phase === 'Running' || phase === 'Cancelling' ? phase : 'Unchecked';
}

/** For a request that is final, or is being deleted before its end. */
export function resultOfEnded(request: OpsRequest): OpsResult {
  const phase = request.status?.phase;
  const outcome = OUTCOMES[phase ?? 'Pending'] ?? 'Deleted';
  const result = { phase, outcome, message: outcomeMessage(request)?.slice(0, 500) } as const;
  const holdsOn = isDeleting(request) ? hasFinalizer(request, OPS_FINALIZER) : isUnsettled(request);
  if (holdsOn) return { stage: 'Ended', ...result };
  return { stage: 'Settled', ...result, until: isDeleting(request) ? undefined : expiresAt(request) };
}
