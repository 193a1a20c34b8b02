import type { Change } from '../../api/core/change.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { availableAt, isPodReady } from '../core/pod.js';

interface Replacement {
  /** The workload's live pods. One that is terminating or missing counts as unavailable. */
  live: Pod[];
  /** Those of them that should go, of which at most `count` do. */
  outdated: Pod[];
  count: number;
  replicas: number;
  maxUnavailable: number;
  minReadySeconds: number;
  now: number;
  /** By the workload's status. */
  reportedAvailable?: number;
}

/** The deletions that availability allows now. The workload's own controller makes the replacements. */
export function replacePods(replacement: Replacement): Change[] {
  const { live, outdated, count, replicas, maxUnavailable, minReadySeconds, now } = replacement;
  const isAvailable = (pod: Pod): boolean => isPodReady(pod) && availableAt(pod, minReadySeconds) <= now;
  // The status is the only news that a pod's wait is over, so it counts even when our clock is behind its writer's.
  const reported = Math.min(replacement.reportedAvailable ?? 0, live.filter(isPodReady).length);
  const available = Math.max(live.filter(isAvailable).length, reported);
  let spare = Math.max(maxUnavailable, 1) - (replicas - available);
  return outdated
    .toSorted(cheapestFirst)
    .slice(0, Math.max(count, 0))
    .filter((pod) => !isPodReady(pod) || spare-- > 0)
    .map(deletion);
}

export function deletion(object: Pod): Change {
  return { do: 'delete', resource: pods, object };
}

function cheapestFirst(a: Pod, b: Pod): number {
  const health = (pod: Pod): number => Number(pod.status?.phase !== 'Pending') + Number(isPodReady(pod));
  const cost = ({ metadata }: Pod): number =>
    Number(metadata.annotations?.['controller.kubernetes.io/pod-deletion-cost']) || 0;
  const age = b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp);
  return health(a) - health(b) || cost(a) - cost(b) || age;
}
