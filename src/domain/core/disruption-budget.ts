import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import { isDeleting, namespaced, type Stored } from '../../api/core/meta.js';
import type { Pod } from '../../api/core/objects.js';
import { isPodReady } from './pod.js';
import { isSelected } from './selector.js';

export type DisruptionBudget = Stored<V1PodDisruptionBudget, 'spec'>;

export const disruptionBudgets = namespaced<DisruptionBudget>('policy/v1', 'PodDisruptionBudget');

export function covers({ spec: { selector } }: DisruptionBudget, pod: Pod): boolean {
  return selector !== undefined && isSelected(pod, selector);
}

/**
 * How many more of `pods` may go down: less than none if too many are down, or if that cannot be told.
 * Its status lags, and knows nothing of restarts that are only asked for.
 */
export function disruptionsAllowed(budget: DisruptionBudget, pods: Pod[], busy: ReadonlySet<string>): number {
  const { metadata, status } = budget;
  if (!status || (status.observedGeneration ?? 0) < (metadata.generation ?? 0)) return -1;
  // A disrupted pod has been evicted, and may not be terminating yet.
  const isGoing = (name: string): boolean =>
    busy.has(name) || Object.hasOwn(status.disruptedPods ?? {}, name);
  const healthy = pods.filter(
    (pod) => covers(budget, pod) && isPodReady(pod) && !isDeleting(pod) && !isGoing(pod.metadata.name),
  );
  return Math.min(status.disruptionsAllowed, healthy.length - status.desiredHealthy);
}
