import { type ApiResource, isDeleting, type KubeObject } from '../../api/core/meta.js';
import type { Pod } from '../../api/core/objects.js';
import { isPodReady } from './pod.js';
import { isSelected, type LabelSelector } from './selector.js';

export interface DisruptionBudget extends KubeObject {
  spec: { selector?: LabelSelector; minAvailable?: number | string; maxUnavailable?: number | string };
  status?: {
    observedGeneration?: number;
    disruptionsAllowed: number;
    desiredHealthy: number;
    conditions?: { reason?: string; message?: string }[];
    /** Evicted, and perhaps not yet terminating. */
    disruptedPods?: Record<string, string>;
  };
}

export const disruptionBudgets: ApiResource<DisruptionBudget> = {
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  plural: 'poddisruptionbudgets',
  namespaced: true,
};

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
  const isGoing = (name: string): boolean =>
    busy.has(name) || Object.hasOwn(status.disruptedPods ?? {}, name);
  const healthy = pods.filter(
    (pod) => covers(budget, pod) && isPodReady(pod) && !isDeleting(pod) && !isGoing(pod.metadata.name),
  );
  return Math.min(status.disruptionsAllowed, healthy.length - status.desiredHealthy);
}
