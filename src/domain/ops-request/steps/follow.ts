import { formatDuration, SECOND } from '../../../api/core/time.js';
import type { OpsRequest, Status } from '../../../api/ops-request/wire.js';
import { fewOf } from '../../events.js';
import { assess, type Assessment } from '../assessment.js';
import { diagnose } from '../cause.js';
import { waitEvent } from '../events.js';
import { stageOf, timesOutAt } from '../lifecycle.js';
import type { ObservedState } from '../observed.js';
import { milestoneOf } from '../result.js';
import { aborted, cancelFailed, cancelled, failed, type Outcome, succeeded, withWait } from '../status.js';
import { end, listRequests, type OperationContext, type OpsDecision } from './context.js';
import { inPhase } from './in-phase.js';
import { queueWrites, storedEntry } from './queue.js';
import { guarded, timedOut, unlessCancelled } from './write.js';

/** Pods change without their Cluster, so it is not enough to watch that. */
const PACE = { quietMs: 20 * SECOND, everyMs: SECOND };
/** How long a timeout waits for writes that belong together. */
const TIME_TO_GET_THROUGH_MS = 60 * SECOND;
const AFTER_TIMEOUT = 'Its change stands, and KubeBlocks carries on with it';

/** With many pods it stays until the next tenth is done, so that the timeline has a row for each tenth and not three for each pod. */
export const follow = inPhase(['Running', 'Cancelling'], async (step) => {
  const decision = await unlessCancelled(step, track);
  const { waitingFor, stage, done, total } = decision.result;
  const milestone = milestoneOf(decision.result);
  if (!waitingFor || milestone === undefined || step.isQuiet) return decision;
  const { dialect, cluster } = step.observed;
  const next = { resource: dialect.clusters, object: cluster, milestone, ...PACE };
  return { ...decision, result: { stage, done, total }, next };
});

/** Makes the move of this summary if it is still the one that is due, and then tracks afresh. */
export const act = inPhase(['Running', 'Cancelling'], async (step, summary: string) => {
  const { move, isMidway } = await step.operation.track(step.observed);
  const isDue = move?.summary === summary && step.now < timeoutOf(step.object, isMidway);
  return {
    ...guarded(step, isDue ? move.changes : [], `${summary}: `),
    result: { stage: stageOf(step.object) },
    next: inPhase(['Running', 'Cancelling'], (after) => unlessCancelled(after, track)),
  };
});

function timeoutOf(request: OpsRequest, isMidway = false): number {
  return (timesOutAt(request) ?? Infinity) + (isMidway ? TIME_TO_GET_THROUGH_MS : 0);
}

/** Brings the progress up to date, and ends the request once there is a result. */
async function track(step: OperationContext): Promise<OpsDecision> {
  const { state, observed, operation, now } = step;
  const limitAt = observed.startedAt + (operation.timeLimitMs ?? Infinity);
  const timeout = aborted(`${timedOut(state)}. ${operation.afterTimeout ?? AFTER_TIMEOUT}`);

  // A result comes first, since we may only be late to see it. But a timeout fires even if nothing can be read.
  const tracking = await operation.track(observed).catch((error: unknown) => {
    if (now < timeoutOf(state)) throw error;
  });
  if (!tracking) return end(step, timeout);
  const { move, warnings = [] } = tracking;
  const timeoutAt = timeoutOf(state, tracking.isMidway);
  const assessment = assess(observed, tracking);
  const { result, done, total, waitingFor, recheckAt = Infinity } = assessment;
  const events = fewOf(warnings.map((warning) => ({ type: 'Warning', ...warning })));
  const stating = (wait?: string): Status => withWait(assessment.status, observed.dialect.waiting, wait, now);
  if (result && !move) return { events, ...end(step, outcomeOf(observed, result), stating()) };

  const diagnosis = move ? undefined : await diagnose(observed, tracking, assessment);
  // An item speaks for itself, and has Events of its own.
  const wait = diagnosis?.cause ? `${waitingFor}: ${diagnosis.cause}` : tracking.waitingFor;
  const status = stating(wait);
  if (now >= timeoutAt) return { events, ...end(step, timeout, status) };
  if (now >= limitAt) {
    const message = `Not done after ${formatDuration(operation.timeLimitMs ?? 0)}: still waiting for ${wait ?? waitingFor}`;
    return { events, ...end(step, failed(message), status) };
  }

  const entry = storedEntry(step);
  const hasLostEntry = operation.lane && (!entry || entry.inQueue);
  const repair = hasLostEntry ? queueWrites(step, observed.cluster, await listRequests(step)) : undefined;
  events.push(...(repair?.events ?? []));
  const writes = { changes: repair?.changes, events, state: { ...state, status } };
  if (move) {
    const stage = observed.isCancelling ? 'Cancelling' : 'Acting';
    return { ...writes, result: { stage, move: move.summary, done, total } };
  }
  if ((await operation.calls?.(observed))?.length) return { ...writes, result: { stage: 'Calling' } };
  if (wait) events.push(waitEvent(wait));
  const soonest = Math.min(timeoutAt, limitAt, recheckAt, diagnosis?.recheckAt ?? Infinity);
  const until = soonest < Infinity ? soonest : undefined;
  return { ...writes, result: { stage: stageOf(state), done, total, waitingFor, until } };
}

function outcomeOf(observed: ObservedState, { failure }: NonNullable<Assessment['result']>): Outcome {
  if (!observed.isCancelling)
    return failure ? failed(failure) : succeeded(`Done on Cluster ${observed.clusterName}`);
  return failure
    ? cancelFailed(`The rollback has failed: ${failure}`)
    : cancelled('Cancelled, and rolled back');
}
