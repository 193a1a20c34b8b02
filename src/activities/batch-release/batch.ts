import { isBatchReady } from '../../domain/workloads/arithmetic.js';
import { type Batch, currentBatch } from '../../domain/batch-release/batch.js';
import {
  type Clock,
  deadlineOf,
  noteProgress,
  noteReadiness,
  stopDeadline,
} from '../../domain/batch-release/clock.js';
import { type Health, healthOf } from '../../domain/workloads/health.js';
import { isManaged } from '../../domain/batch-release/plan.js';
import { countLabelled, labelBatches } from '../../domain/batch-release/pod-labels.js';
import type { Progress } from '../../domain/batch-release/progress.js';
import { abort, enterBatch, finish } from '../../domain/batch-release/transitions.js';
import type { Workload } from '../../domain/workloads/workload.js';
import type { Change } from '../../api/core/change.js';
import { formatDuration, timestamp } from '../../api/core/time.js';
import { diagnose, explain, isExplained } from './diagnosis.js';
import type { Look } from './look.js';
import { whenReady } from './ready.js';
import { awaitController, sound } from './sound.js';
import type { Verdict } from './step.js';
import { trimExcess } from './upkeep.js';

// The steps of one batch. Each verifies it afresh, so none acts on what an earlier one saw.

/** Raises the workload to the batch, and says how far the batch has come. */
export async function verify(look: Look, isQuiet: boolean): Promise<Verdict> {
  const { state } = look;
  const { workload, plan, controls, now } = sound(look);
  const clock = (state.record.clock ??= { batch: state.batch, unreadySince: now });
  if (!workload.isSettled) {
    const verdict = awaitController(look, isQuiet);
    return typeof verdict === 'string' ? verdict : { ...verdict, ...verifying(look, clock) };
  }

  const batch = currentBatch(state, plan, workload);
  state.record.allowed = { updated: batch.allowance.updated, asWritten: batch.allowance.asWritten };
  state.counts = workload.counts;
  state.updateRevision = workload.describe(state.record.stable).updateRevision;
  state.record.granted = Math.max(state.record.granted ?? workload.counts.updated, batch.allowance.updated);
  const health = await judge(look);
  const isReady = await isComplete(look, batch, health);
  noteProgress(clock, health.available, isReady || controls.countsFromProgress === true);
  const cause = !isReady && isQuiet ? await diagnose(look, workload) : undefined;
  if (!isReady) {
    noteReadiness(clock, false, now);
    if (health.isBlameless) stopDeadline(clock, now);
    if (state.batchState === 'Ready') enterBatch(state, state.batch);
    if (isQuiet || !isExplained(look, batch)) explain(look, batch, clock, cause);
  }
  if ((await look.apply(await nextChanges(workload, batch))) || (await trimExcess(look))) return 'again';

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
  return { idle: true, ...verifying(look, clock), recheckAt: health.nextAvailableAt ?? cause?.recheckAt };
}

export async function missDeadline(look: Look): Promise<Verdict> {
  const verdict = await verify(look, true);
  const { state } = look;
  const { workload, plan, controls, now } = sound(look);
  const { clock } = state.record;
  if (typeof verdict === 'string' || !clock || now < (verdict.deadline ?? Infinity)) return verdict;

  clock.missed = true;
  const batch = currentBatch(state, plan, workload);
  const culprit = await diagnose(look, workload);
  explain(look, batch, clock, culprit);
  if (controls.onFailure === 'Hold') return { ...verdict, deadline: undefined };
  const cause = `${batch.title.toLowerCase()} was not ready within ${formatDuration(controls.batchDeadline ?? 0)}`;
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
    explain(look, currentBatch(state, plan, workload), { batch: state.batch });
  }
  return {};
}

async function nextChanges(workload: Workload, { allowance, labelling }: Batch): Promise<Change[]> {
  const hold = workload.hold(allowance);
  if (hold.length > 0) return hold;
  const moves = [...(workload.move?.(allowance) ?? []), ...(workload.unstick?.() ?? [])];
  return labelling ? [...moves, ...labelBatches(await workload.updatedPods(), labelling)] : moves;
}

/** A Rollout expects upstream's count, which is of ready pods. */
async function judge(look: Look): Promise<Health> {
  const { release, workload, now } = sound(look);
  const { updatedReady } = workload.counts;
  if (isManaged(release)) return { available: updatedReady, isBlameless: false };
  const health = await healthOf(workload, look.state.record.ailing, now);
  return { ...health, available: Math.min(health.available, updatedReady) };
}

async function isComplete(
  look: Look,
  { desired, labelling }: Batch,
  { available }: Health,
): Promise<boolean> {
  const { workload, plan, target } = sound(look);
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

function verifying(look: Look, clock: Clock): Partial<Progress> {
  const { controls, now } = sound(look);
  const deadline = deadlineOf(clock, controls);
  // A longer deadline, set after the first was missed, counts as a new one.
  if (now < (deadline ?? Infinity)) clock.missed = undefined;
  const isHandled = clock.missed === true && controls.onFailure === 'Hold';
  return { stage: 'Verifying', deadline: isHandled ? undefined : deadline };
}
