import { mark } from '../../api/core/change.js';
import { LIMITS, overLimit } from '../../api/core/limits.js';
import { SECOND, timestamp } from '../../api/core/time.js';
import { Annotation, type OpsRequest } from '../../api/ops-request/wire.js';
import { complaintIn } from '../../domain/ops-request/cause.js';
import { checkGuard } from '../../domain/ops-request/guard.js';
import { preconditionSeconds } from '../../domain/ops-request/lifecycle.js';
import type { Progress } from '../../domain/ops-request/progress.js';
import { isForced, membersOf } from '../../domain/ops-request/queue-members.js';
import { aheadOf, laneOf, QUEUE_CAPACITY } from '../../domain/ops-request/queue.js';
import { isHeldUp } from '../../domain/ops-request/rollout.js';
import {
  type Ending,
  RECEIVED,
  refused,
  VALIDATED,
  withConditions,
  withWait,
} from '../../domain/ops-request/status.js';
import { checkDependencies, type Wait } from './dependencies.js';
import { listRequests, settleQueue, storedQueue, writeQueue } from './queue.js';
import { during, type Job } from './step.js';
import { type Context, frozen, progressOfEnded } from './subject.js';
import { refusalAtTurn } from './turn.js';

// The steps of a request that has not started.

/** Workflows run side by side, so a later request can be ready to join first. It waits this long for each. */
const TIME_FOR_PREDECESSORS_MS = 10 * SECOND;
/** A request can end a moment before its Cluster reads Running again, which must not fail the next in line. */
const TIME_TO_SETTLE_MS = 15 * SECOND;

export function validate(context: Context): Promise<Progress> {
  return during(context, ['Pending'], async (job) => {
    const refusal = await checkOrders(job);
    return refusal ? job.subject.end(refusal) : { stage: 'Valid' };
  });
}

/** Takes a place in the queue, and says what still stands between the request and its start. */
export function queue(context: Context): Promise<Progress> {
  return during(context, ['Pending'], async (job) => {
    const { subject, scene, operation } = job;
    const all = await listRequests(context);
    const dependency = await checkDependencies(subject, all);
    if (dependency && 'phase' in dependency) return subject.end(dependency);
    if (!operation.lane) return dependency ? waiting(job, 'Queued', dependency) : clearance(job);

    const settlement = settleQueue(scene.cluster, all, subject.name);
    const own = settlement.entries.find(({ name }) => name === subject.name);
    if (own && !hasEntry(job) && !subject.record.queued) {
      const predecessor = unjoinedPredecessor(
        job,
        all,
        settlement.entries.map(({ name }) => name),
      );
      if (predecessor) return { stage: 'Queued', ...predecessor };
      // Before its entry, so that a request which is refused leaves the Cluster unwritten, and cancels nobody.
      const settledBy = own.inQueue || dependency ? 0 : await newcomerWaitsUntil(job);
      if (scene.now < settledBy) return awaitPhase(job, settledBy);
      const refusal =
        settlement.entries.length > QUEUE_CAPACITY
          ? refused(`Cluster ${scene.clusterName} already has ${QUEUE_CAPACITY} requests in its queue`)
          : !own.inQueue && !dependency && (await refusalAtOnce(job));
      if (refusal) return subject.end(refusal);
    }
    await writeQueue(context, scene.cluster, all, settlement);
    if (!own) return progressOfEnded((await context.read()) ?? subject.request);
    if (!own.inQueue) return dependency ? waiting(job, 'Queued', dependency) : clearance(job);

    await subject.note({ queued: true });
    const ahead = aheadOf(settlement.entries, subject.name);
    const behind = ahead && { waitingFor: `request ${ahead.name}, which it is behind` };
    return waiting(job, 'Queued', { ...dependency, ...(behind ?? dependency ?? { waitingFor: 'its turn' }) });
  });
}

/** Records the Cluster as it is, from which relative changes are worked out and to which a cancellation returns. */
export function snapshot(context: Context): Promise<Progress> {
  return during(context, ['Pending'], async (job) => {
    const { subject, scene, operation } = job;
    const entry = storedQueue(scene.cluster)?.find(({ name }) => name === subject.name);
    if ((operation.lane && (!entry || entry.inQueue)) ?? false) return { stage: 'Valid' };
    if (!(await isPhaseAllowed(job))) return { stage: 'Valid' };
    // The spec may have been edited while the request waited.
    const refusal = (await checkOrders(job)) ?? (await refusalAtTurn(job));
    if (refusal) return subject.end(refusal);

    const annotations = operation.annotations?.(scene);
    if (annotations) await subject.editMetadata((copy) => mark(copy, 'annotations', annotations));
    await subject.note({
      started: frozen(subject.request, scene.cluster, scene.orders),
      memo: (await operation.remember?.(scene)) ?? {},
    });
    const conditions = [
      { ...scene.dialect.waiting, message: RECEIVED },
      { ...VALIDATED, message: 'The request is valid, and its turn has come' },
      {
        ...operation.startCondition,
        status: 'True' as const,
        message: `Started on Cluster ${scene.clusterName}`,
        ...(await operation.describeStart?.(scene)),
      },
    ];
    await subject.save({
      ...withConditions(subject.status, conditions, context.now),
      phase: 'Creating',
      startTimestamp: timestamp(context.now),
      lastConfiguration: await operation.snapshot?.(scene),
    });
    return { stage: 'Creating' };
  });
}

async function checkOrders({ subject, scene, operation }: Job): Promise<Ending | undefined> {
  const unguarded = await checkGuard(scene.reader, subject.request);
  if (unguarded) return unguarded;
  const orders = scene.orders[operation.field];
  const isEmpty = orders === undefined || (Array.isArray(orders) && orders.length === 0);
  if (isEmpty && !operation.isFieldOptional) {
    return refused(
      `spec.${operation.field} must not be empty in a request of type ${subject.request.spec?.type ?? ''}`,
    );
  }
  const { length } = JSON.stringify(orders ?? null);
  const excess = overLimit(`spec.${operation.field}`, length, LIMITS.ordersCharacters, 'characters');
  return excess ? refused(excess) : operation.check?.(scene);
}

function hasEntry({ scene, subject }: Job): boolean {
  return storedQueue(scene.cluster)?.some(({ name }) => name === subject.name) ?? false;
}

function unjoinedPredecessor({ subject, scene }: Job, all: OpsRequest[], joined: string[]): Wait | undefined {
  const members = membersOf(scene.clusterName, all);
  const own = members.find(({ name }) => name === subject.name);
  if (!own) return undefined;
  const predecessors = members
    .slice(0, members.indexOf(own))
    .filter((other) => other.state === 'pending' && laneOf(other) === laneOf(own));
  // A burst joins one by one, and with one deadline for all, its tail would rush in out of order.
  const until =
    subject.record.seenAt + TIME_FOR_PREDECESSORS_MS * Math.min(predecessors.length, QUEUE_CAPACITY);
  if (scene.now >= until) return undefined;
  const predecessor = predecessors.findLast(({ name }) => !joined.includes(name));
  return predecessor && { waitingFor: `request ${predecessor.name} to join the queue`, until };
}

async function refusalAtOnce(job: Job): Promise<Ending | undefined> {
  if (await isPhaseAllowed(job)) return refusalAtTurn(job);
  return preconditionSeconds(job.subject.request) > 0 ? undefined : wrongPhase(job);
}

/** Its turn has come, and only the Cluster's phase can still hold it up. */
async function clearance(job: Job): Promise<Progress> {
  const { subject, scene } = job;
  const seconds = preconditionSeconds(subject.request);
  const stamp = Date.parse(subject.request.metadata.annotations?.[Annotation.queueEndTime] ?? '');
  if (seconds > 0 && Number.isNaN(stamp)) {
    await subject.editMetadata((copy) =>
      mark(copy, 'annotations', { [Annotation.queueEndTime]: timestamp(scene.now) }),
    );
    return clearance(job);
  }
  if (await isPhaseAllowed(job)) return { stage: 'Cleared' };

  let until = seconds > 0 ? stamp + seconds * SECOND : 0;
  const { turnAt = scene.now } = subject.record;
  if (await mayBePassing(job)) {
    await subject.note({ turnAt });
    until = turnAt + TIME_TO_SETTLE_MS;
  }
  return awaitPhase(job, until);
}

/** A moved role or a new Service makes a Cluster Updating for a moment, even after its request has ended. */
async function mayBePassing(job: Job): Promise<boolean> {
  const isMoving = ['Updating', 'Stopping'].includes(job.scene.cluster.status?.phase ?? '');
  return isMoving && !(await isPhaseAllowed(job)) && preconditionSeconds(job.subject.request) === 0;
}

/** No longer than later requests wait for it. */
export async function newcomerWaitsUntil(job: Job): Promise<number> {
  return (await mayBePassing(job)) ? job.subject.record.seenAt + TIME_FOR_PREDECESSORS_MS : 0;
}

export function awaitPhase(job: Job, until: number): Promise<Progress> {
  const { subject, scene, operation } = job;
  if (scene.now >= until) return subject.end(wrongPhase(job));
  const waitingFor = `Cluster ${scene.clusterName} to be ${(operation.clusterPhases ?? []).join(' or ')}`;
  const complaint = complaintIn(scene.cluster);
  return waiting(job, 'AwaitingCluster', {
    waitingFor: complaint ? `${waitingFor}: ${complaint}` : waitingFor,
    until,
  });
}

export async function isPhaseAllowed({ subject, scene, operation }: Job): Promise<boolean> {
  return (
    isForced(subject.request) ||
    (operation.clusterPhases?.includes(scene.cluster.status?.phase ?? '') ?? true) ||
    (operation.canRepair === true && (await isHeldUp(scene)))
  );
}

function wrongPhase(job: Job): Ending {
  const { scene, operation } = job;
  const seconds = preconditionSeconds(job.subject.request);
  const found = `Cluster ${scene.clusterName} is ${scene.cluster.status?.phase ?? 'without a phase'}`;
  const advice = seconds > 0 ? `after the ${seconds}s of` : 'and the request does not set';
  return refused(
    `${found}, not ${(operation.clusterPhases ?? []).join(' or ')}, ${advice} spec.${scene.dialect.waitField}`,
  );
}

async function waiting({ subject, scene }: Job, stage: Progress['stage'], wait: Wait): Promise<Progress> {
  await subject.save(withWait(subject.status, scene.dialect.waiting, wait.waitingFor, scene.now));
  return { stage, ...wait };
}
