import { isDeleting } from '../../api/core/meta.js';
import type { Container, ContainerStatus, Pod, PodCondition } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';

export function podCondition(pod: Pod, type: string): PodCondition | undefined {
  return pod.status?.conditions?.find((condition) => condition.type === type);
}

export function isPodReady(pod: Pod): boolean {
  return podCondition(pod, 'Ready')?.status === 'True';
}

export function hasPodEnded(pod: Pod): boolean {
  return pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
}

/** The containers that run for the life of the Pod: its own, and its native sidecars. */
export function longRunningContainers({ spec }: Partial<Pick<Pod, 'spec'>>): Container[] {
  const sidecars = spec?.initContainers?.filter(({ restartPolicy }) => restartPolicy === 'Always') ?? [];
  return [...(spec?.containers ?? []), ...sidecars];
}

export function findContainer(pod: Pod, name: string): Container | undefined {
  return longRunningContainers(pod).find((container) => container.name === name);
}

export function containerStatuses({ status }: Pod): ContainerStatus[] {
  return [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])];
}

export function findContainerStatus(pod: Pod, name: string): ContainerStatus | undefined {
  return containerStatuses(pod).find((status) => status.name === name);
}

/** Neither terminating nor ended, so that it counts toward a workload's replicas. */
export function isPodLive(pod: Pod): boolean {
  return !isDeleting(pod) && !hasPodEnded(pod);
}

/** Since when the Pod has been Ready, by its node's clock. `undefined` if it is not. */
export function readySince(pod: Pod): number | undefined {
  if (!isPodReady(pod)) return undefined;
  return Date.parse(podCondition(pod, 'Ready')?.lastTransitionTime ?? '') || 0;
}

/** When a ready Pod counts as available. With no `minReadySeconds`, its node's clock does not matter. */
export function availableAt(pod: Pod, minReadySeconds: number): number {
  return minReadySeconds === 0 ? 0 : (readySince(pod) ?? 0) + minReadySeconds * SECOND;
}

/** The node controller turns `Ready` off when a node stops reporting, and leaves the kubelet's own conditions. */
export function isNodeLost(pod: Pod): boolean {
  const ready = podCondition(pod, 'Ready');
  const wasServing = podCondition(pod, 'ContainersReady')?.status === 'True';
  return ready?.status === 'False' && wasServing && ready.reason !== 'ReadinessGatesNotReady';
}

export function isUnschedulable(pod: Pod): boolean {
  return podCondition(pod, 'PodScheduled')?.status === 'False';
}

export const STARTING = ['ContainerCreating', 'PodInitializing'];

/** What keeps the Pod from running, if that is more than the time it takes to start. */
export function podTrouble(pod: Pod): string | undefined {
  const scheduled = podCondition(pod, 'PodScheduled');
  if (scheduled?.status === 'False') return scheduled.reason ?? 'Unschedulable';
  for (const { name, state } of containerStatuses(pod)) {
    const waiting = state?.waiting?.reason;
    if (waiting && !STARTING.includes(waiting)) return `container ${name}: ${waiting}`;
    if (state?.terminated?.exitCode) return `container ${name} exited with ${state.terminated.exitCode}`;
  }
  return undefined;
}
