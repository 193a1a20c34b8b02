import type { Batch } from '../../domain/batch-release/batch.js';
import { findCause, withCause } from '../../domain/workloads/cause.js';
import { type Clock, deadlineOf } from '../../domain/batch-release/clock.js';
import type { Workload } from '../../domain/workloads/workload.js';
import type { Cause } from '../../domain/core/pod-cause.js';
import { formatDuration } from '../../api/core/time.js';
import type { Look } from './look.js';
import { sound } from './sound.js';

// Why a batch is not ready.

/** A diagnosis stands until the next quiet moment, so that it does not flicker with every pod that moves. */
export function isExplained({ state: { situation } }: Look, { title }: Batch): boolean {
  const isDiagnosis = situation?.reason === 'PodFailing' || situation?.reason === 'DeadlineExceeded';
  return isDiagnosis && situation.message.startsWith(title);
}

export function explain(look: Look, { title, desired }: Batch, clock: Clock, cause?: Cause): void {
  const { workload, controls, now } = sound(look);
  const { updated, updatedReady } = workload.counts;
  const counts = withCause(
    `${updated} of ${desired} pods updated, ${updatedReady} ready`,
    cause?.description,
  );
  const hasMissed = clock.missed === true && now >= (deadlineOf(clock, controls) ?? Infinity);
  const limit = formatDuration(controls.batchDeadline ?? 0);
  look.state.situation = hasMissed
    ? { reason: 'DeadlineExceeded', message: `${title} was not ready within ${limit}: ${counts}` }
    : { reason: cause?.isFailing ? 'PodFailing' : 'Upgrading', message: `${title}: ${counts}` };
}

/** Why the workload lacks updated pods that are available. */
export async function diagnose(
  { context, facts: { now } }: Look,
  workload: Workload,
): Promise<Cause | undefined> {
  const cause = await findCause(context.kube, workload, await workload.updatedPods(), now);
  const { minReadySeconds } = workload;
  if (cause ?? minReadySeconds === 0) return cause;
  return { description: `pods must stay ready for minReadySeconds, ${minReadySeconds}`, isFailing: false };
}
