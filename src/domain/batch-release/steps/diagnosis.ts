import { formatDuration } from '../../../api/core/time.js';
import { counted } from '../../../api/core/words.js';
import type { Cause } from '../../core/pod-cause.js';
import { findCause, withCause } from '../../workloads/cause.js';
import type { Workload } from '../../workloads/workload.js';
import type { Batch } from '../batch.js';
import { type Clock, deadlineOf } from '../clock.js';
import { type Context, validated } from './context.js';

// Why a batch is not ready.

/** A diagnosis stands until the next quiet moment, so that it does not flicker with every pod that moves. */
export function isExplained({ state: { condition } }: Context, { title }: Batch): boolean {
  const isDiagnosis = condition?.reason === 'PodFailing' || condition?.reason === 'DeadlineExceeded';
  return isDiagnosis && condition.message.startsWith(title);
}

export function explain(step: Context, { title, desired }: Batch, clock: Clock, cause?: Cause): void {
  const { workload, controls, now } = validated(step);
  const { updated, updatedReady } = workload.counts;
  const counts = withCause(
    `${updated} of ${counted(desired, 'pod')} updated, ${updatedReady} ready`,
    cause?.description,
  );
  const hasMissed = clock.missed === true && now >= (deadlineOf(clock, controls) ?? Infinity);
  const limit = formatDuration(controls.batchDeadline ?? 0);
  step.state.condition = hasMissed
    ? { reason: 'DeadlineExceeded', message: `${title} was not ready within ${limit}: ${counts}` }
    : { reason: cause?.isFailing ? 'PodFailing' : 'Upgrading', message: `${title}: ${counts}` };
}

/** Why the workload lacks updated pods that are available. */
export async function diagnose(
  { observed: { reader }, now }: Context,
  workload: Workload,
): Promise<Cause | undefined> {
  const cause = await findCause(reader, workload, await workload.updatedPods(), now);
  const { minReadySeconds } = workload;
  if (cause ?? minReadySeconds === 0) return cause;
  return { description: `pods must stay ready for minReadySeconds, ${minReadySeconds}`, isFailing: false };
}
