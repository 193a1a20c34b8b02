import { mark } from '../../../api/core/change.js';
import { SECOND, timestamp } from '../../../api/core/time.js';
import { Annotation } from '../../../api/ops-request/wire.js';
import { complaintIn } from '../cause.js';
import { preconditionSeconds } from '../lifecycle.js';
import { isForced } from '../queue-members.js';
import { isHeldUp } from '../rollout.js';
import { type Outcome, refused } from '../status.js';
import { undoneBy } from '../summary.js';
import { end, note, type OperationContext, type OpsDecision, recordOf, waiting } from './context.js';

// Whether the Cluster's phase lets a request start, and how long the request waits for that.

/** Workflows run side by side, so a later request can be ready to join first. It waits this long for each. */
export const TIME_FOR_PREDECESSORS_MS = 10 * SECOND;
/** A request can end a moment before its Cluster reads Running again, which must not fail the next in line. */
const TIME_TO_SETTLE_MS = 15 * SECOND;

export async function isPhaseAllowed({ object, observed, operation }: OperationContext): Promise<boolean> {
  const { phase = '' } = observed.cluster.status ?? {};
  return (
    isForced(object) ||
    (operation.clusterPhases?.includes(phase) ?? true) ||
    // What it undoes may be why the Cluster never settles.
    (undoneBy(object) !== undefined && phase === 'Updating') ||
    (operation.canRepair === true && (await isHeldUp(observed)))
  );
}

/** Its turn has come, and only the Cluster's phase can still hold it up. */
export async function clearance(step: OperationContext): Promise<OpsDecision> {
  const { state, now } = step;
  const seconds = preconditionSeconds(state);
  const queueEndedAt = (): number => Date.parse(state.metadata.annotations?.[Annotation.queueEndTime] ?? '');
  if (seconds > 0 && Number.isNaN(queueEndedAt()))
    mark(state, 'annotations', { [Annotation.queueEndTime]: timestamp(now) });
  if (await isPhaseAllowed(step)) return { state, result: { stage: 'Cleared' } };
  if (!(await mayBePassing(step)))
    return awaitPhase(step, seconds > 0 ? queueEndedAt() + seconds * SECOND : 0);

  const { turnAt = now } = recordOf(step);
  note(step, { turnAt });
  return awaitPhase(step, turnAt + TIME_TO_SETTLE_MS);
}

/** A moved role or a new Service makes a Cluster Updating for a moment, even after its request has ended. */
async function mayBePassing(step: OperationContext): Promise<boolean> {
  const isMoving = ['Updating', 'Stopping'].includes(step.observed.cluster.status?.phase ?? '');
  return isMoving && !(await isPhaseAllowed(step)) && preconditionSeconds(step.object) === 0;
}

/** No longer than later requests wait for it. */
export async function newcomerWaitsUntil(step: OperationContext): Promise<number> {
  return (await mayBePassing(step)) ? recordOf(step).seenAt + TIME_FOR_PREDECESSORS_MS : 0;
}

export function awaitPhase(step: OperationContext, until: number): OpsDecision {
  const { observed, operation, now } = step;
  if (now >= until) return end(step, wrongPhase(step));
  const wait = `Cluster ${observed.clusterName} to be ${(operation.clusterPhases ?? []).join(' or ')}`;
  const complaint = complaintIn(observed.cluster);
  return waiting(step, 'AwaitingCluster', { waitingFor: complaint ? `${wait}: ${complaint}` : wait, until });
}

export function wrongPhase({ object, observed, operation }: OperationContext): Outcome {
  const seconds = preconditionSeconds(object);
  const found = `Cluster ${observed.clusterName} is ${observed.cluster.status?.phase ?? 'without a phase'}`;
  const advice = seconds > 0 ? `after the ${seconds}s of` : 'and the request does not set';
  return refused(
    `${found}, not ${(operation.clusterPhases ?? []).join(' or ')}, ${advice} spec.${observed.dialect.waitField}`,
  );
}
