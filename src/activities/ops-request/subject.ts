import { mark } from '../../api/core/change.js';
import { isDeleting } from '../../api/core/meta.js';
import type { EventSpec } from '../../api/core/objects.js';
import type { Cluster } from '../../api/ops-request/kubeblocks.js';
import { newRecord, type OpsRecord, readRecord } from '../../api/ops-request/record.js';
import {
  Annotation,
  Label,
  OPS_FINALIZER,
  type OpsRequest,
  type Orders,
  type ProgressDetail,
  type Status,
} from '../../api/ops-request/wire.js';
import { fewOf } from '../../domain/events.js';
import { dialectOf } from '../../domain/ops-request/dialect.js';
import { expiresAt, isUnderWay, isUnsettled } from '../../domain/ops-request/lifecycle.js';
import { operationOf } from '../../domain/ops-request/operations/index.js';
import type { Progress } from '../../domain/ops-request/progress.js';
import {
  detailKey,
  ended,
  type Ending,
  endingMessage,
  statusOf,
  WAITING,
} from '../../domain/ops-request/status.js';
import { OUTCOMES } from '../../domain/ops-request/summary.js';
import { diff } from '../../kube/merge-patch.js';
import type { ActivityContext } from '../engine/context.js';

export type Context = ActivityContext<OpsRequest>;

/** A request as last read or written, and the only writer of its status and record. */
export class Subject {
  constructor(
    readonly context: Context,
    public request: OpsRequest,
  ) {}

  get name(): string {
    return this.request.metadata.name;
  }

  get status(): Status {
    return statusOf(this.request);
  }

  get record(): OpsRecord {
    return readRecord(this.request) ?? newRecord(this.request, this.context.now);
  }

  /** The finalizer, the record, the labels and the owner, in our first write. */
  async adopt(cluster: Cluster | undefined): Promise<void> {
    const { record, request } = this;
    const { clusters, labels } = dialectOf(request);
    if (cluster && isUnderWay(request)) record.started ??= frozen(request, cluster);
    await this.editMetadata((copy) => {
      const { metadata } = copy;
      const { finalizers = [], ownerReferences = [] } = metadata;
      if (!finalizers.includes(OPS_FINALIZER) && !isDeleting(copy))
        metadata.finalizers = [...finalizers, OPS_FINALIZER];
      mark(copy, 'annotations', { [Annotation.record]: JSON.stringify(record) });
      if (!cluster) return;
      const { name, uid } = cluster.metadata;
      mark(copy, 'labels', { [Label.cluster]: name, [labels.opsType]: request.spec?.type });
      if (ownerReferences.some((owner) => owner.uid === uid)) return;
      metadata.ownerReferences = [
        ...ownerReferences,
        { apiVersion: clusters.apiVersion, kind: clusters.kind, name, uid },
      ];
    });
  }

  async note(changes: Partial<OpsRecord>): Promise<void> {
    const record = { ...this.record, ...changes };
    if (!diff(readRecord(this.request), record)) return;
    await this.editMetadata((copy) =>
      mark(copy, 'annotations', { [Annotation.record]: JSON.stringify(record) }),
    );
  }

  async editMetadata(mutate: (copy: OpsRequest) => void): Promise<void> {
    const copy = structuredClone(this.request);
    mutate(copy);
    const patch = diff(this.request, copy);
    if (patch) this.request = await this.context.kube.patch(this.context.resource, this.request, patch);
  }

  /** Guarded by the version that was read, so a final phase that another request has set can never be lost. */
  async save(status: Status): Promise<void> {
    const before = this.status;
    this.request = await this.context.kube.setStatus(this.context.resource, this.request, status);
    const on = { resource: this.context.resource, object: this.request };
    await Promise.all(
      fewOf(itemNotices(before, status)).map((event) => this.context.recordEvent({ ...event, on })),
    );
    for (const event of conditionNotices(before, status)) await this.context.recordEvent({ ...event, on });
  }

  async end(ending: Ending, status = this.status): Promise<Progress> {
    await this.save(ended(status, ending, this.context.now));
    return progressOfEnded(this.request);
  }
}

/** What a request carries out, whatever is done to its spec from then on. */
export function frozen(
  request: OpsRequest,
  { metadata }: Cluster,
  all: Orders | undefined = request.spec,
): OpsRecord['started'] {
  const field = operationOf(request)?.field;
  const orders = field ? { [field]: all?.[field] } : {};
  return { clusterName: metadata.name, clusterUid: metadata.uid, orders };
}

/** For a request that is final, or is being deleted before its end. */
export function progressOfEnded(request: OpsRequest): Progress {
  const phase = request.status?.phase;
  const outcome = OUTCOMES[phase ?? 'Pending'] ?? 'Deleted';
  const report = { phase, outcome, message: endingMessage(request)?.slice(0, 500) } as const;
  const holdsOn = isDeleting(request)
    ? request.metadata.finalizers?.includes(OPS_FINALIZER)
    : isUnsettled(request);
  if (holdsOn) return { stage: 'Ended', ...report };
  return { stage: 'Settled', ...report, until: isDeleting(request) ? undefined : expiresAt(request) };
}

function conditionNotices(before: Status, after: Status): EventSpec[] {
  const type = after.phase === 'Failed' ? 'Warning' : 'Normal';
  return (
    (after.conditions ?? [])
      // Once it has started, a wait has an Event of another reason.
      .filter(({ message }) => after.phase === 'Pending' || !message.startsWith(WAITING))
      .filter(
        ({ reason, message }) =>
          !before.conditions?.some((old) => old.reason === reason && old.message === message),
      )
      .map(({ reason, message }) => ({ type, reason, message }))
  );
}

function itemNotices(before: Status, after: Status): EventSpec[] {
  const detailsOf = ({ components = {} }: Status): Map<string, ProgressDetail> =>
    new Map(
      Object.entries(components).flatMap(([component, { progressDetails = [] }]) =>
        progressDetails.map((detail) => [`${component}/${detailKey(detail)}`, detail] as const),
      ),
    );
  const earlier = detailsOf(before);
  return [...detailsOf(after)]
    .filter(([key, { status }]) => status !== 'Pending' && status !== earlier.get(key)?.status)
    .map(([, { status, message = '' }]) => ({
      type: status === 'Failed' ? 'Warning' : 'Normal',
      reason: status,
      message,
    }));
}
