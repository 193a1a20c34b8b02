import { isDeleting } from '../../../src/api/core/meta.js';
import type { Pod } from '../../../src/api/core/objects.js';
import { isPodReady, podCondition } from '../../../src/domain/core/pod.js';
import { Label } from './wire.js';
import type { Revision } from './workload.js';

/** The label holds the revision's name, or on a DaemonSet's pod its hash alone. */
export function isOn(pod: Pod, { name, hash }: Revision): boolean {
  const label = pod.metadata.labels?.[Label.revision];
  return label === name || label === hash;
}

/** When the pod has been ready for long enough, if it stays so. */
export function availableAt(pod: Pod, minReadySeconds: number): number {
  if (!isPodReady(pod) || isDeleting(pod)) return Infinity;
  if (minReadySeconds === 0) return 0;
  return Date.parse(podCondition(pod, 'Ready')?.lastTransitionTime ?? '') + minReadySeconds * 1000;
}

export function count<T>(items: T[], test: (item: T) => boolean): number {
  return items.filter(test).length;
}

/** The order in which pods are given up: unready before ready, then newer before older. */
export function leastValuableFirst(pods: Pod[]): Pod[] {
  return pods.toSorted(
    (a, b) =>
      Number(isPodReady(a)) - Number(isPodReady(b)) ||
      b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp),
  );
}

/** Those of `pods` that may go when only `budget` of the `costly` ones may. */
export function withinBudget(pods: Pod[], budget: number, costly: (pod: Pod) => boolean): Pod[] {
  const affordable = pods.filter(costly).slice(0, Math.max(budget, 0));
  return pods.filter((pod) => !costly(pod) || affordable.includes(pod));
}
