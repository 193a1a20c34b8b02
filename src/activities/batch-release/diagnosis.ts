import type { Batch } from '../../resources/batch-release/batch.js';
import { type Clock, deadlineOf } from '../../resources/batch-release/clock.js';
import type { Workload } from '../../resources/batch-release/workloads/workload.js';
import { isPodReady, podTrouble } from '../../resources/core/pod.js';
import { formatDuration } from '../../resources/core/time.js';
import type { Look } from './look.js';
import { sound } from './sound.js';

// Why a batch is not ready.

/** A diagnosis stands until the next quiet moment, so that it does not flicker with every pod that moves. */
export function isExplained({ state: { situation } }: Look, { title }: Batch): boolean {
  const isDiagnosis = situation?.reason === 'PodFailing' || situation?.reason === 'DeadlineExceeded';
  return isDiagnosis && situation.message.startsWith(title);
}

export async function explain(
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

export async function findCulprit(
  workload: Workload,
): Promise<{ description: string; isFailing: boolean } | undefined> {
  const unready = (await workload.updatedPods()).filter((pod) => !isPodReady(pod));
  const pod = unready.find(podTrouble) ?? unready[0];
  if (!pod) return undefined;
  const trouble = podTrouble(pod);
  const description = `pod ${pod.metadata.name} is not ready${trouble ? `: ${trouble}` : ''}`;
  return { description, isFailing: trouble !== undefined };
}
