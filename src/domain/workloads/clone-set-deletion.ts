import { parseJson } from '../../api/core/annotations.js';
import type { CloneSet } from '../../api/core/apps.js';
import { mark } from '../../api/core/change.js';
import type { Pod } from '../../api/core/objects.js';

/** Tells our entries of `podsToDelete` from the user's. */
const OUR_ENTRIES = 'sandglass.dev/pods-to-delete';

/**
 * Makes these our entries of `scaleStrategy.podsToDelete`. Kruise surges for a pod that is named there,
 * and deletes a ready one only when `maxUnavailable` allows.
 */
export function nameForDeletion(copy: CloneSet, pods: Pod[]): void {
  const recorded = parseJson(copy.metadata.annotations?.[OUR_ENTRIES]);
  if (recorded === undefined && pods.length === 0) return;
  const { spec } = copy;
  const former: unknown[] = Array.isArray(recorded) ? recorded : [];
  const theirs = spec.scaleStrategy?.podsToDelete?.filter((name) => !former.includes(name)) ?? [];
  const ours = pods.map(({ metadata }) => metadata.name).filter((name) => !theirs.includes(name));
  const all = [...theirs, ...ours.sort()];
  spec.scaleStrategy = { ...spec.scaleStrategy, podsToDelete: all.length > 0 ? all : undefined };
  mark(copy, 'annotations', { [OUR_ENTRIES]: ours.length > 0 ? JSON.stringify(ours) : undefined });
}
