import { mark } from '../../../api/core/change.js';
import { LIMITS, overLimit } from '../../../api/core/limits.js';
import { SECOND, timestamp } from '../../../api/core/time.js';
import type { OpsRequest } from '../../../api/ops-request/wire.js';
import { checkGuard, requireTaskRights } from '../guard.js';
import { preconditionSeconds } from '../lifecycle.js';
import { membersOf } from '../queue-members.js';
import { aheadOf, type Entry, laneOf, QUEUE_CAPACITY } from '../queue.js';
import { type Outcome, RECEIVED, refused, statusOf, VALIDATED, withConditions } from '../status.js';
import {
  awaitPhase,
  clearance,
  isPhaseAllowed,
  newcomerWaitsUntil,
  TIME_FOR_PREDECESSORS_MS,
  wrongPhase,
} from './cluster-phase.js';
import { end, listRequests, note, type OperationContext, recordOf, type Wait, waiting } from './context.js';
import { checkDependencies } from './dependencies.js';
import { frozen, inPhase } from './in-phase.js';
import { queueWrites, settleQueue, storedEntry } from './queue.js';
import { refusalAtTurn } from './turn.js';

// The steps of a request that has not started.

export const validate = inPhase(['Pending'], async (step) => {
  const refusal = await checkSpec(step);
  return refusal ? end(step, refusal) : { result: { stage: 'Valid' } };
});

/** Takes a place in the queue, and says what still stands between the request and its start. */
export const queue = inPhase(['Pending'], async (step) => {
  const { object, observed, operation, now } = step;
  const all = await listRequests(step);
  const dependency = checkDependencies(step, all);
  if (dependency && 'result' in dependency) return dependency;
  if (!operation.lane) return dependency ? waiting(step, 'Queued', dependency) : clearance(step);

  const settlement = settleQueue(observed.cluster, all, object.metadata.name);
  const { entries } = settlement;
  const writes = queueWrites(step, observed.cluster, all, settlement);
  const own = entries.find(({ name }) => name === object.metadata.name);
  // It is among the waiters that these writes cancel.
  if (!own) return { ...writes, result: { stage: 'Valid' }, next: 'again' };
  if (!storedEntry(step) && !recordOf(step).queued) {
    const predecessor = unjoinedPredecessor(step, all, entries);
    if (predecessor) return { result: { stage: 'Queued', ...predecessor } };
    // Before its entry, so that a request which is refused leaves the Cluster unwritten, and cancels nobody.
    const settledBy = own.inQueue || dependency ? 0 : await newcomerWaitsUntil(step);
    if (now < settledBy) return awaitPhase(step, settledBy);
    const refusal =
      entries.length > QUEUE_CAPACITY
        ? refused(`Cluster ${observed.clusterName} already has ${QUEUE_CAPACITY} requests in its queue`)
        : !own.inQueue && !dependency && (await refusalAtOnce(step));
    if (refusal) return end(step, refusal);
  }
  if (!own.inQueue)
    return { ...writes, ...(dependency ? waiting(step, 'Queued', dependency) : await clearance(step)) };

  note(step, { queued: true });
  const ahead = aheadOf(entries, own.name);
  const waitingFor = ahead
    ? `request ${ahead.name}, which it is behind`
    : (dependency?.waitingFor ?? 'its turn');
  return { ...writes, ...waiting(step, 'Queued', { ...dependency, waitingFor }) };
});

/** Records the Cluster as it is, from which relative changes are worked out and to which a cancellation returns. */
export const snapshot = inPhase(['Pending'], async (step) => {
  const { state, observed, operation, now } = step;
  const entry = storedEntry(step);
  // Going straight back to the queue would spin if something keeps removing the entry.
  if (operation.lane && !entry)
    return waiting(step, 'Queued', {
      waitingFor: 'the Cluster to keep its queue entry',
      until: now + 5 * SECOND,
    });
  if ((operation.lane && entry?.inQueue) || !(await isPhaseAllowed(step)))
    return { result: { stage: 'Valid' } };
  // The spec may have been edited while the request waited.
  const refusal = (await checkSpec(step)) ?? (await refusalAtTurn(step));
  if (refusal) return end(step, refusal);

  mark(state, 'annotations', operation.annotations?.(observed) ?? {});
  note(step, { started: frozen(step), memo: (await operation.remember?.(observed)) ?? {} });
  const conditions = [
    { ...observed.dialect.waiting, message: RECEIVED },
    { ...VALIDATED, message: 'The request is valid, and its turn has come' },
    {
      ...operation.startCondition,
      status: 'True' as const,
      message: `Started on Cluster ${observed.clusterName}`,
      ...(await operation.describeStart?.(observed)),
    },
  ];
  state.status = {
    ...withConditions(statusOf(state), conditions, now),
    phase: 'Creating',
    startTimestamp: timestamp(now),
    lastConfiguration: await operation.snapshot?.(observed),
  };
  return { state, result: { stage: 'Creating' } };
});

async function checkSpec({ object, observed, operation }: OperationContext): Promise<Outcome | undefined> {
  const unguarded = await checkGuard(observed.reader, object);
  if (unguarded) return unguarded;
  await requireTaskRights(observed.reader, object);
  const field = `spec.${operation.field}`;
  const asked = observed.frozenSpec[operation.field];
  const isEmpty = asked === undefined || (Array.isArray(asked) && asked.length === 0);
  if (isEmpty && !operation.isFieldOptional)
    return refused(`${field} must not be empty in a request of type ${object.spec?.type ?? ''}`);
  const { length } = JSON.stringify(asked ?? null);
  const excess = overLimit(field, length, LIMITS.frozenSpecCharacters, 'characters');
  return excess ? refused(excess) : operation.check?.(observed);
}

function unjoinedPredecessor(step: OperationContext, all: OpsRequest[], joined: Entry[]): Wait | undefined {
  const members = membersOf(step.observed.clusterName, all);
  const own = members.find(({ name }) => name === step.object.metadata.name);
  if (!own) return undefined;
  const predecessors = members
    .slice(0, members.indexOf(own))
    .filter((other) => other.state === 'pending' && laneOf(other) === laneOf(own));
  // A burst joins one by one, and with one deadline for all, its tail would rush in out of order.
  const until =
    recordOf(step).seenAt + TIME_FOR_PREDECESSORS_MS * Math.min(predecessors.length, QUEUE_CAPACITY);
  if (step.now >= until) return undefined;
  const predecessor = predecessors.findLast(({ name }) => !joined.some((entry) => entry.name === name));
  return predecessor && { waitingFor: `request ${predecessor.name} to join the queue`, until };
}

async function refusalAtOnce(step: OperationContext): Promise<Outcome | undefined> {
  if (await isPhaseAllowed(step)) return refusalAtTurn(step);
  return preconditionSeconds(step.object) > 0 ? undefined : wrongPhase(step);
}
