import type { Container, ContainerStatus, Pod, PodCondition } from './objects.js';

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
export function longRunningContainers({ spec }: Pod): Container[] {
  const sidecars = spec.initContainers?.filter(({ restartPolicy }) => restartPolicy === 'Always') ?? [];
  return [...spec.containers, ...sidecars];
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
