import { Label } from '../../api/batch-release/wire.js';
import { type Change, relabel } from '../../api/core/change.js';
import { type Pod, pods } from '../../api/core/objects.js';

export interface Labelling {
  rolloutId: string;
  /** The pods planned in all, for each batch up to the current one. */
  planned: number[];
  /** The number of batches in the plan. */
  batchCount: number;
  /** In a batched rollback: how many pods that needed no update may fill places. */
  standIns: number;
}

/** How many of the updated pods carry the ID, with a batch that exists. */
export function countLabelled(updated: Pod[], labelling: Labelling): number {
  return updated.filter((pod) => batchOf(pod, labelling) !== undefined).length;
}

/** Gives the free places of each batch to updated pods that have none, highest batch first. */
export function labelBatches(updated: Pod[], labelling: Labelling): Change[] {
  const { rolloutId, planned, standIns } = labelling;
  const places = planned.flatMap((total, index) => {
    const taken = updated.filter((pod) => batchOf(pod, labelling) === index + 1).length;
    const free = total - Math.max(0, ...planned.slice(0, index)) - taken;
    return Array.from({ length: Math.max(free, 0) }, () => String(index + 1));
  });

  const neededNoUpdate = (pod: Pod): boolean => pod.metadata.labels?.[Label.noNeedUpdate] === rolloutId;
  const unlabelled = updated.filter((pod) => batchOf(pod, labelling) === undefined);
  const standingIn = countLabelled(updated.filter(neededNoUpdate), labelling);
  const candidates = [
    ...unlabelled.filter((pod) => !neededNoUpdate(pod)),
    ...unlabelled.filter(neededNoUpdate).slice(0, Math.max(standIns - standingIn, 0)),
  ];
  return candidates.slice(0, places.length).flatMap((pod) => {
    const labels = { [Label.rolloutId]: rolloutId, [Label.batchId]: places.pop() };
    return relabel(pods, pod, labels);
  });
}

/** Marks the pods that a batched rollback finds on its target already. */
export function labelNoNeedUpdate(updated: Pod[], rolloutId: string): Change[] {
  return updated.flatMap((pod) => relabel(pods, pod, { [Label.noNeedUpdate]: rolloutId }));
}

function batchOf({ metadata: { labels } }: Pod, { rolloutId, batchCount }: Labelling): number | undefined {
  const batch = Number(labels?.[Label.batchId]);
  const isValid = labels?.[Label.rolloutId] === rolloutId && Number.isInteger(batch) && batch >= 1;
  return isValid && batch <= batchCount ? batch : undefined;
}
