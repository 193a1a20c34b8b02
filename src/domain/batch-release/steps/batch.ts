import type { Change } from '../../../api/core/change.js';
import { earliest, formatDuration, timestamp } from '../../../api/core/time.js';
import { isBatchReady } from '../../workloads/arithmetic.js';
import { type Health, healthOf } from '../../workloads/health.js';
import type { Workload } from '../../workloads/workload.js';
import { type Batch, currentBatch } from '../batch.js';
import { type Clock, deadlineOf, noteProgress, noteReadiness, stopDeadline } from '../clock.js';
import { isStalled } from '../condition.js';
import { isOwnedByRollout } from '../plan.js';
import { countLabelled, labelBatches } from '../pod-labels.js';
import type { ReleaseResult } from '../result.js';
import { abort, enterBatch, handOver, promote } from '../state.js';
import { inForceAt } from '../traffic.js';
import {
  again,
  awaitController,
  type Context,
  type Decision,
  endStep,
  follow,
  validated,
} from './context.js';
import { diagnose, explain, isExplained } from './diagnosis.js';
import { whenReady } from './ready.js';
import { type Held, shiftTraffic } from './traffic.js';
import { trimExcess } from './upkeep.js';

// The steps of one batch. Each verifies it afresh, so none acts on what an earlier one saw.

/** Raises the workload to the batch, and says how far the batch has come. */
export async function verify(step: Context): Promise<Decision> {
  const { state, isQuiet } = step;
  const { workload, plan, controls, now } = validated(step);
  const clock = (state.record.clock ??= { batch: state.batch, unreadySince: now });
  if (!workload.hasCurrentStatus) {
    const decision = awaitController(step);
    return decision.next ? decision : endStep({ ...decision.result, ...verifying(step, clock) });
  }

  const batch = currentBatch(state, plan, workload);
  state.record.allowed = { updated: batch.allowance.updated, asWritten: batch.allowance.asWritten };
  state.counts = workload.counts;
  state.updateRevision = workload.describe(state.record.stable).updateRevision;
  state.record.granted = Math.max(state.record.granted ?? workload.counts.updated, batch.allowance.updated);
  const health = await judge(step);
  const isReady = await isComplete(step, batch, health);
  noteProgress(clock, health.available, isReady || controls.countsFromProgress === true);
  const cause = !isReady && isQuiet ? await diagnose(step, workload) : undefined;
  if (!isReady) {
    noteReadiness(clock, false, now);
    // Its batches have passed, and a promotion has no deadline in any style.
    if (health.isBlameless || state.record.routing?.stage === 'Promoting') stopDeadline(clock, now);
    if (state.batchState === 'Ready') enterBatch(state, state.batch);
    if (isQuiet || !isExplained(step, batch)) explain(step, batch, clock, cause);
  }
  const moving = again(step, await nextChanges(workload, batch), trimExcess(step));
  if (moving) return moving;

  if (isReady) {
    const held = await shiftTraffic(step, batch);
    if (held) return whileHeld(step, clock, held);
    const { routing } = state.record;
    if (routing?.stage === 'Promoting') {
      handOver(state, routing);
      return endStep();
    }
    noteReadiness(clock, true, now);
    state.batchState = 'Ready';
    state.batchReadyTime ??= timestamp(now);
    return endStep(await whenReady(step, batch, clock));
  }
  // A batch that was ready shows that it has lost that before it is verified again.
  const intent = structuredClone(state);
  state.batchState = 'Verifying';
  const isOverdue = !clock.missed && now >= (deadlineOf(clock, controls) ?? Infinity);
  if (!isQuiet && !isOverdue) return { ...follow(workload), intent };
  const recheckAt = earliest([health.nextAvailableAt ?? cause?.recheckAt, inForceAt(state.record, now)]);
  return { intent, result: { idle: true, ...verifying(step, clock), recheckAt } };
}

/** The soak starts only once the batch has its requests. */
function whileHeld(step: Context, clock: Clock, { decision, isOwnFault }: Held): Decision {
  const { state } = step;
  if (state.record.abort) return decision;
  noteReadiness(clock, false, step.now);
  if (!isOwnFault || state.record.routing?.stage === 'Promoting') stopDeadline(clock, step.now);
  state.batchState = 'Verifying';
  state.batchReadyTime = undefined;
  if (decision.next) return decision;
  const result = { ...decision.result, ...verifying(step, clock) };
  const { condition } = state;
  if (clock.missed && condition && !isStalled(condition))
    state.condition = {
      reason: 'DeadlineExceeded',
      message: `${condition.message}, past the batch's deadline`,
    };
  return { ...decision, result };
}

export async function missDeadline(step: Context): Promise<Decision> {
  const decision = await verify({ ...step, isQuiet: true });
  const { state } = step;
  const { workload, plan, controls, now } = validated(step);
  const { clock } = state.record;
  if (decision.next || !clock || now < (decision.result.deadline ?? Infinity)) return decision;

  clock.missed = true;
  const batch = currentBatch(state, plan, workload);
  const { waitsFor } = decision.result;
  const culprit =
    waitsFor === undefined
      ? await diagnose(step, workload)
      : { description: waitsFor.replace(`${batch.title}: `, ''), isFailing: true };
  explain(step, batch, clock, culprit);
  if (controls.onFailure === 'Hold')
    return { ...decision, result: { ...decision.result, deadline: undefined } };
  const cause = `${batch.title.toLowerCase()} was not ready within ${formatDuration(controls.batchDeadline ?? 0)}`;
  abort(state, culprit ? `${cause} (${culprit.description})` : cause);
  return { ...decision, result: {} };
}

export async function advance(step: Context): Promise<Decision> {
  const decision = await verify(step);
  return decision.result.stage === 'Approved' ? leaveBatch(step) : decision;
}

/** A batch with checks is left in a step of its own, whose summary has their results. */
export async function verifyThenAdvance(step: Context): Promise<Decision> {
  const decision = await verify(step);
  const { stage, checks } = decision.result;
  if (stage !== 'Approved' || checks) return decision;
  // The status and an Event tell of each batch that is ready, so that is stored first.
  const intent = structuredClone(step.state);
  return { ...leaveBatch(step), intent };
}

function leaveBatch(step: Context): Decision {
  const { state } = step;
  const { plan, workload } = validated(step);
  if (state.batch === plan.batches.length - 1) {
    promote(state);
  } else {
    enterBatch(state, state.batch + 1);
    explain(step, currentBatch(state, plan, workload), { batch: state.batch });
  }
  return endStep();
}

async function nextChanges(workload: Workload, { allowance, labelling }: Batch): Promise<Change[]> {
  const hold = workload.hold(allowance);
  if (hold.length > 0) return hold;
  const moves = [...(workload.move?.(allowance) ?? []), ...(workload.unstick?.() ?? [])];
  return labelling ? [...moves, ...labelBatches(await workload.updatedPods(), labelling)] : moves;
}

/** A Rollout expects upstream's count, which is of ready pods. */
async function judge(step: Context): Promise<Health> {
  const { release, workload, now } = validated(step);
  const { updatedReady } = workload.counts;
  if (isOwnedByRollout(release)) return { available: updatedReady, isBlameless: false };
  const health = await healthOf(workload, step.state.record.ailing, now);
  return { ...health, available: Math.min(health.available, updatedReady) };
}

async function isComplete(
  step: Context,
  { desired, labelling }: Batch,
  { available }: Health,
): Promise<boolean> {
  const { workload, plan, target } = validated(step);
  if (workload.replicas === 0) return true;
  const needed = Math.min(desired, workload.replicas - workload.excused);
  if (!isBatchReady({ ...workload.counts, updatedReady: available }, needed, plan.failureThreshold))
    return false;
  if (!labelling || target.style === 'Canary') return true;
  return (
    countLabelled(await workload.updatedPods(), labelling) + workload.excused >=
    (labelling.planned.at(-1) ?? 0)
  );
}

function verifying(step: Context, clock: Clock): Partial<ReleaseResult> {
  const { controls, now } = validated(step);
  const deadline = deadlineOf(clock, controls);
  // A longer deadline, set after the first was missed, counts as a new one.
  if (now < (deadline ?? Infinity)) clock.missed = undefined;
  const isHandled = clock.missed === true && controls.onFailure === 'Hold';
  return { stage: 'Verifying', deadline: isHandled ? undefined : deadline };
}
