import { isBatchReady, share } from '../../resources/batch-release/arithmetic.js';
import { type Batch, currentBatch } from '../../resources/batch-release/batch.js';
import {
  type Clock,
  deadlineOf,
  gapBeforeRun,
  noteLapses,
  noteOutage,
  noteReadiness,
  soakOf,
} from '../../resources/batch-release/clock.js';
import { countLabelled, labelBatches } from '../../resources/batch-release/pod-labels.js';
import type { Progress } from '../../resources/batch-release/progress.js';
import { abort, enterBatch, finish } from '../../resources/batch-release/transitions.js';
import { Control } from '../../resources/batch-release/wire.js';
import type { Workload } from '../../resources/batch-release/workloads/workload.js';
import type { Change } from '../../resources/core/change.js';
import { isPodReady, podTrouble } from '../../resources/core/pod.js';
import { formatDuration, timestamp } from '../../resources/core/time.js';
import type { Look } from './look.js';
import { awaitController, sound } from './sound.js';
import type { Verdict } from './step.js';

// The steps of one batch. Each verifies it afresh, so none acts on what an earlier one saw.

/** Raises the workload to the batch, and says how far the batch has come. */
export async function verify(look: Look, isQuiet: boolean): Promise<Verdict> {
  const { state } = look;
  const { workload, plan, controls, now } = sound(look);
  const clock = runningClock(look);
  if (!workload.isSettled) {
    const verdict = awaitController(look, isQuiet);
    return typeof verdict === 'string' ? verdict : { ...verdict, ...verifying(look, clock) };
  }

  const batch = currentBatch(state, plan, workload);
  state.record.allowed = { updated: batch.allowance.updated, asWritten: batch.allowance.asWritten };
  state.counts = workload.counts;
  state.updateRevision = workload.describe(state.record.stable).updateRevision;
  const isReady = await isComplete(look, batch);
  if (!isReady) {
    noteReadiness(clock, false, now);
    if (state.batchState === 'Ready') enterBatch(state, state.batch);
    if (isQuiet || !isExplained(look, batch)) await explain(look, batch, clock, isQuiet);
  }
  if (await look.apply(await nextChanges(workload, batch))) return 'again';

  if (isReady) {
    noteReadiness(clock, true, now);
    state.batchState = 'Ready';
    state.batchReadyTime ??= timestamp(now);
    return whenReady(look, batch, clock);
  }
  // A batch that was ready shows that it has lost that before it is verified again.
  await look.saveWhatMatters();
  state.batchState = 'Verifying';
  const isOverdue = !clock.missed && now >= (deadlineOf(clock, controls) ?? Infinity);
  if (!isQuiet && !isOverdue) return 'stay';
  return { idle: true, ...verifying(look, clock) };
}

export async function missDeadline(look: Look): Promise<Verdict> {
  const verdict = await verify(look, true);
  const { state } = look;
  const { workload, plan, controls, now } = sound(look);
  const { clock } = state.record;
  if (typeof verdict === 'string' || !clock || now < (verdict.deadline ?? Infinity)) return verdict;

  clock.missed = true;
  const batch = currentBatch(state, plan, workload);
  await explain(look, batch, clock, true);
  if (controls.onFailure === 'Hold') return { ...verdict, deadline: undefined };
  const cause = `${batch.title.toLowerCase()} was not ready within ${formatDuration(controls.batchDeadline ?? 0)}`;
  const culprit = await findCulprit(workload);
  abort(state, culprit ? `${cause} (${culprit.description})` : cause);
  return {};
}

export async function advance(look: Look, isQuiet: boolean): Promise<Verdict> {
  const verdict = await verify(look, isQuiet);
  if (typeof verdict === 'string' || verdict.stage !== 'Approved') return verdict;
  const { state } = look;
  const { plan, workload } = sound(look);
  if (state.batch === plan.batches.length - 1) {
    finish(state, 'Promoted');
  } else {
    enterBatch(state, state.batch + 1);
    await explain(look, currentBatch(state, plan, workload), { batch: state.batch }, false);
  }
  return {};
}

function runningClock(look: Look): Clock {
  const { state, context } = look;
  const { controls, now } = sound(look);
  const clock = (state.record.clock ??= { batch: state.batch, unreadySince: now });
  if (context.outage) noteOutage(clock, controls, context.outage);
  noteOutage(clock, controls, gapBeforeRun(clock, controls, context.runStartedAt));
  return clock;
}

async function nextChanges(workload: Workload, { allowance, labelling }: Batch): Promise<Change[]> {
  const hold = workload.hold(allowance);
  if (hold.length > 0) return hold;
  const moves = [...(workload.move?.(allowance) ?? []), ...(workload.unstick?.() ?? [])];
  return labelling ? [...moves, ...labelBatches(await workload.updatedPods(), labelling)] : moves;
}

async function isComplete(look: Look, { desired, labelling }: Batch): Promise<boolean> {
  const { workload, plan, target } = sound(look);
  if (workload.replicas === 0) return true;
  if (!isBatchReady(workload.counts, desired, plan.failureThreshold)) return false;
  if (!labelling || target.style === 'Canary') return true;
  return countLabelled(await workload.updatedPods(), labelling) >= (labelling.planned.at(-1) ?? 0);
}

function verifying(look: Look, clock: Clock): Partial<Progress> {
  const { controls, now } = sound(look);
  const deadline = deadlineOf(clock, controls);
  // A longer deadline, set after the first was missed, counts as a new one.
  if (now < (deadline ?? Infinity)) clock.missed = undefined;
  const isHandled = clock.missed === true && controls.onFailure === 'Hold';
  return { stage: 'Verifying', deadline: isHandled ? undefined : deadline };
}

async function whenReady(look: Look, batch: Batch, clock: Clock): Promise<Partial<Progress>> {
  const { state } = look;
  const { workload, plan, controls, now } = sound(look);
  const { title, desired, allowance } = batch;
  const ms = soakOf(clock, controls);
  if (ms > 0 && share(plan.failureThreshold, workload.counts.updated) === 0) {
    noteLapses(clock, await workload.updatedPods(), desired, now);
  }
  const until = (clock.readySince ?? now) + ms;
  const kept =
    allowance.updated > desired
      ? `, and no pod is reverted from the ${allowance.updated} updated before`
      : '';
  const ready = `${title} is ready with ${desired} of ${workload.replicas} pods${kept}`;

  if (now < until) {
    clock.soaked = undefined;
    state.situation = {
      reason: 'Soaking',
      message: `${ready}. It must stay ready until ${timestamp(until)}`,
    };
    return { stage: 'Soaking', idle: true, soak: { ms, until } };
  }
  // The step that sees a soak end may itself have been held up by an outage, which only the next one is told of.
  if (ms > 0 && state.situation?.reason !== 'Soaking') clock.soaked = true;

  if (plan.partition !== undefined && plan.partition <= state.batch) {
    const isLast = state.batch === plan.batches.length - 1;
    const move = isLast
      ? 'Remove spec.releasePlan.batchPartition to promote'
      : 'Raise spec.releasePlan.batchPartition to go on';
    state.situation = { reason: 'WaitingForApproval', message: `${ready}. ${move}` };
    return { stage: 'AwaitingApproval', idle: true };
  }
  if (controls.paused) {
    state.situation = { reason: 'Paused', message: `${ready}. Remove ${Control.paused} to go on` };
    return { stage: 'Paused', idle: true };
  }
  state.situation = { reason: 'BatchReady', message: ready };
  return { stage: 'Approved' };
}

/** A diagnosis stands until the next quiet moment, so that it does not flicker with every pod that moves. */
function isExplained({ state: { situation } }: Look, { title }: Batch): boolean {
  const isDiagnosis = situation?.reason === 'PodFailing' || situation?.reason === 'DeadlineExceeded';
  return isDiagnosis && situation.message.startsWith(title);
}

async function explain(
  look: Look,
  { title, desired }: Batch,
  clock: Clock,
  namesPod: boolean,
): Promise<void> {
  const { workload, controls, now } = sound(look);
  const { updated, updatedReady } = workload.counts;
  const culprit = namesPod ? await findCulprit(workload) : undefined;
  const counts = `${updated} of ${desired} pods updated, ${updatedReady} ready${culprit ? `; ${culprit.description}` : ''}`;
  const hasMissed = clock.missed === true && now >= (deadlineOf(clock, controls) ?? Infinity);
  const limit = formatDuration(controls.batchDeadline ?? 0);
  look.state.situation = hasMissed
    ? { reason: 'DeadlineExceeded', message: `${title} was not ready within ${limit}: ${counts}` }
    : { reason: culprit?.isFailing ? 'PodFailing' : 'Upgrading', message: `${title}: ${counts}` };
}

async function findCulprit(
  workload: Workload,
): Promise<{ description: string; isFailing: boolean } | undefined> {
  const unready = (await workload.updatedPods()).filter((pod) => !isPodReady(pod));
  const pod = unready.find(podTrouble) ?? unready[0];
  if (!pod) return undefined;
  const trouble = podTrouble(pod);
  const description = `pod ${pod.metadata.name} is not ready${trouble ? `: ${trouble}` : ''}`;
  return { description, isFailing: trouble !== undefined };
}
