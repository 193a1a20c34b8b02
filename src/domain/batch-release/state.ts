import { timestamp } from '../../api/core/time.js';
import { measuredOf, objectionOf } from '../checks/judgement.js';
import type { Counts } from '../workloads/arithmetic.js';
import { isManaged } from './plan.js';
import { hasLostRecord, RECORD_CONDITION, readRecord, type ReleaseRecord } from '../../api/batch-release/record.js';
import { isStalled, type Situation } from './condition.js';
import { abort } from './transitions.js';
import {
  BATCH_STATES,
  type BatchRelease,
  type BatchState,
  type Condition,
  Control,
  type Phase,
  PHASES,
  type Reason,
  type Status,
} from '../../api/batch-release/wire.js';

const PROGRESSING = 'Progressing';
const CHECKS_PASSING = 'ChecksPassing';

/** A release's status and record, in the form in which a step works on them. */
export interface State {
  phase: Phase;
  batch: number;
  batchState?: BatchState;
  batchReadyTime?: string;
  /** In a batched rollback. */
  noNeedUpdate?: number;
  counts: Counts;
  planHash?: string;
  /** -1 until the first batch. */
  replicas: number;
  updateRevision?: string;
  stableRevision?: string;
  situation?: Situation;
  record: ReleaseRecord;
}

export function readState(release: BatchRelease): State {
  const phase = PHASES.find((known) => known === release.status?.phase);
  const status = phase && release.status;
  const canary = status?.canaryStatus;
  const progressing = status?.conditions?.find(({ type }) => type === PROGRESSING);
  const state: State = {
    phase: phase ?? 'Preparing',
    batch: Math.max(canary?.currentBatch ?? 0, 0),
    batchState: BATCH_STATES.find((known) => known === canary?.batchState),
    batchReadyTime: canary?.batchReadyTime,
    noNeedUpdate: canary?.noNeedUpdateReplicas,
    counts: { updated: canary?.updatedReplicas ?? 0, updatedReady: canary?.updatedReadyReplicas ?? 0 },
    planHash: status?.observedReleasePlanHash,
    replicas: status?.observedWorkloadReplicas ?? -1,
    updateRevision: status?.updateRevision,
    stableRevision: status?.stableRevision,
    situation: progressing && { reason: progressing.reason as Reason, message: progressing.message },
    record: readRecord(release) ?? { version: 1, rolloutId: status?.observedRolloutID },
  };
  if (phase !== 'Completed' && !isManaged(release) && hasLostRecord(release)) {
    // The record may have held a rejection, so only a person can say that the revision goes on.
    abort(state, `the record in condition ${RECORD_CONDITION} cannot be read`);
    state.record.retrySeen = release.metadata.annotations?.[Control.retry];
  }
  return state;
}

export function writeState(release: BatchRelease, state: State, now: number): Status {
  const orNone = <T>(value: T): T | undefined => (value === 0 || value === '' ? undefined : value);
  return {
    ...release.status,
    phase: state.phase,
    message: state.situation?.message,
    conditions: merged(release.status?.conditions ?? [], conditionsOf(release, state), timestamp(now)),
    canaryStatus: {
      currentBatch: state.batch,
      batchState: state.batchState,
      batchReadyTime: state.batchReadyTime,
      updatedReplicas: orNone(state.counts.updated),
      updatedReadyReplicas: orNone(state.counts.updatedReady),
      noNeedUpdateReplicas: state.noNeedUpdate,
    },
    updateRevision: orNone(state.updateRevision),
    stableRevision: orNone(state.stableRevision),
    observedWorkloadReplicas: state.replicas,
    observedGeneration: release.metadata.generation,
    observedRolloutID: orNone(release.spec?.releasePlan.rolloutID),
    observedReleasePlanHash: state.planHash,
  };
}

/** `Ready`, `Reconciling` and `Stalled` are what kstatus reads, and with it Flux and `kubectl wait`. */
function conditionsOf(release: BatchRelease, { phase, situation, record }: State): Condition[] {
  const stored = {
    type: RECORD_CONDITION,
    status: 'True',
    reason: 'Recorded',
    message: JSON.stringify(record),
  };
  if (!situation) return [stored];
  const condition = (type: string, holds: boolean): Condition => ({
    type,
    status: holds ? 'True' : 'False',
    ...situation,
  });
  const stalled = isStalled(situation);
  const isActive = phase !== 'Completed' && !stalled;
  const kstatus = [
    condition('Ready', situation.reason === 'Promoted'),
    condition('Reconciling', isActive),
    condition('Stalled', stalled),
  ];
  return [
    condition(PROGRESSING, isActive),
    ...(isManaged(release) ? [] : kstatus),
    ...checksCondition(record),
    stored,
  ];
}

/** Apart from the situation, so that a value which changes at every measurement makes no Event. */
function checksCondition({ checks = [] }: ReleaseRecord): Condition[] {
  const message = measuredOf(checks)?.results;
  const reason = objectionOf(checks)?.reason;
  return message
    ? [{ type: CHECKS_PASSING, status: reason ? 'False' : 'True', reason: reason ?? 'Passed', message }]
    : [];
}

function merged(existing: Condition[], wanted: Condition[], now: string): Condition[] {
  const ours = wanted.map((condition) => {
    const before = existing.find(({ type }) => type === condition.type);
    if (before?.status !== condition.status)
      return { ...condition, lastUpdateTime: now, lastTransitionTime: now };
    const isSame = before.reason === condition.reason && before.message === condition.message;
    return isSame ? before : { ...before, ...condition, lastUpdateTime: now };
  });
  const ourTypes = [CHECKS_PASSING, ...wanted.map(({ type }) => type)];
  return [...ours, ...existing.filter(({ type }) => !ourTypes.includes(type))];
}
