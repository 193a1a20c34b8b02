import {
  hasLostRecord,
  readRecord,
  RECORD_CONDITION,
  type ReleaseRecord,
} from '../../api/batch-release/record.js';
import {
  BATCH_STATES,
  type BatchRelease,
  Control,
  PHASES,
  type Status,
  type StatusCondition,
} from '../../api/batch-release/wire.js';
import { parseJson } from '../../api/core/annotations.js';
import { canonicalJson } from '../../api/core/change.js';
import type { EventSpec } from '../../api/core/objects.js';
import { timestamp } from '../../api/core/time.js';
import type { Outcome } from '../../api/request.js';
import { measuredOf, objectionOf } from '../checks/judgement.js';
import { setConditions } from '../conditions.js';
import type { Transitions } from '../decision.js';
import { isNews, isStalled, type Reason, traitsOf } from './condition.js';
import { isOwnedByRollout } from './plan.js';
import { abort, type State } from './state.js';
import { describeWeights, trafficOf } from './traffic.js';

const PROGRESSING = 'Progressing';
const CHECKS_PASSING = 'ChecksPassing';
const TRAFFIC_IN_FORCE = 'TrafficInForce';
/** Its reason is the outcome, for `kubectl get`. Upstream's status has no field for that. */
const ENDED = 'Ended';
/** While pods are moving, a status that differs only in its counts is written no more often than this. */
const COUNTS_EVERY_MS = 2000;
const STATED = ['type', 'status', 'reason', 'message'] as const;

export function readState(release: BatchRelease): State {
  const phase = PHASES.find((known) => known === release.status?.phase);
  const status = phase && release.status;
  const canary = status?.canaryStatus;
  const progressing = progressingOf(status);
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
    condition: progressing && { reason: progressing.reason as Reason, message: progressing.message },
    record: structuredClone(readRecord(release)) ?? { version: 1, rolloutId: status?.observedRolloutID },
  };
  if (phase !== 'Completed' && !isOwnedByRollout(release) && hasLostRecord(release)) {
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
    message: state.condition?.message,
    conditions: merged(release.status?.conditions ?? [], conditionsOf(release, state), now),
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

/** Once a version is aborted, that is the outcome, whatever then becomes of its release. */
export function outcomeOf({ phase, condition, record }: State): Outcome | undefined {
  // One that upstream has completed gives no reason.
  const reason = condition?.reason ?? (phase === 'Completed' ? 'Promoted' : undefined);
  const outcome = reason && traitsOf(reason).outcome;
  return outcome && record.abort ? 'Aborted' : outcome;
}

export function eventsOf(before: BatchRelease | undefined, after: BatchRelease): EventSpec[] {
  const { condition, batch, record } = readState(after);
  const former = before && readState(before);
  const { windowOverride: message } = record;
  const overrides: EventSpec[] =
    message && message !== former?.record.windowOverride
      ? [{ type: 'Warning', reason: 'WindowOverridden', message }]
      : [];
  if (!condition || !isNews(former?.condition, condition)) return overrides;
  const type = traitsOf(condition.reason).trouble ? 'Warning' : 'Normal';
  return [...overrides, { type, ...condition, occasion: `${record.round ?? 0}/${batch}` }];
}

export function isOnlyRecounted(before: BatchRelease, after: BatchRelease, now: number): boolean {
  const essence = ({ condition, ...state }: State): string =>
    canonicalJson([{ ...state, counts: undefined }, condition?.reason]);
  const writtenAt = Date.parse(progressingOf(before.status)?.lastUpdateTime ?? '');
  return now - writtenAt < COUNTS_EVERY_MS && essence(readState(before)) === essence(readState(after));
}

/** The number is in the record, since upstream's status has no field for it. */
export const transitions: Transitions<BatchRelease> = {
  nameOf: ({ status }) =>
    [status?.phase, status?.canaryStatus?.currentBatch, progressingOf(status)?.reason].join(),
  numberOf: (release) => readRecord(release)?.transition,
  withNumber(release, transition) {
    const conditions = release.status?.conditions?.map((each) =>
      each.type === RECORD_CONDITION
        ? { ...each, message: JSON.stringify({ ...(parseJson(each.message) as object), transition }) }
        : each,
    );
    return { ...release, status: release.status && { ...release.status, conditions } };
  },
};

function progressingOf(status: Status | undefined): StatusCondition | undefined {
  return status?.conditions?.find(({ type }) => type === PROGRESSING);
}

/** `Ready`, `Reconciling` and `Stalled` are what kstatus reads, and with it Flux and `kubectl wait`. */
function conditionsOf(release: BatchRelease, state: State): StatusCondition[] {
  const { phase, condition, record } = state;
  const stored = {
    type: RECORD_CONDITION,
    status: 'True',
    reason: 'Recorded',
    message: JSON.stringify(record),
  };
  if (!condition) return [stored];
  const stating = (type: string, holds: boolean): StatusCondition => ({
    type,
    status: holds ? 'True' : 'False',
    ...condition,
  });
  const [stalled, outcome] = [isStalled(condition), outcomeOf(state)];
  const isActive = phase !== 'Completed' && !stalled;
  const kstatus = [
    stating('Ready', condition.reason === 'Promoted'),
    stating('Reconciling', isActive),
    stating('Stalled', stalled),
  ];
  return [
    stating(PROGRESSING, isActive),
    ...(isOwnedByRollout(release) ? [] : kstatus),
    ...checksCondition(record),
    ...trafficCondition(record),
    ...(outcome ? [{ type: ENDED, status: 'True', reason: outcome, message: condition.reason }] : []),
    stored,
  ];
}

/** Apart from the others, so that a value which changes at every measurement makes no Event. */
function checksCondition({ checks = [] }: ReleaseRecord): StatusCondition[] {
  const message = measuredOf(checks)?.results;
  const reason = objectionOf(checks)?.reason;
  return message
    ? [{ type: CHECKS_PASSING, status: reason ? 'False' : 'True', reason: reason ?? 'Passed', message }]
    : [];
}

function trafficCondition(record: ReleaseRecord): StatusCondition[] {
  const weights = trafficOf(record);
  if (!weights) return [];
  const [status, reason] =
    weights.weight === weights.weightInForce ? ['True', 'InForce'] : ['False', 'Moving'];
  return [{ type: TRAFFIC_IN_FORCE, status, reason, message: describeWeights(weights) }];
}

function merged(existing: StatusCondition[], wanted: StatusCondition[], now: number): StatusCondition[] {
  const updated = wanted.map((each) => {
    const same = existing.find((old) => STATED.every((field) => old[field] === each[field]));
    return { ...each, lastUpdateTime: same?.lastUpdateTime ?? timestamp(now) };
  });
  const dropped = [CHECKS_PASSING, TRAFFIC_IN_FORCE, ENDED].filter(
    (type) => !wanted.some((each) => each.type === type),
  );
  return setConditions(existing, updated, now).filter(({ type }) => !dropped.includes(type));
}
