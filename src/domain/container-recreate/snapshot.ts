import type { Plan } from '../../api/container-recreate/record.js';
import { Annotation, type ContainerRecreateRequest } from '../../api/container-recreate/wire.js';
import type { Pod } from '../../api/core/objects.js';
import { findContainerStatus } from '../core/pod.js';

/**
 * The annotation from which kruise-daemon learns readiness, byte for byte as Kruise writes it.
 * `undefined` when the request already has it.
 */
export function changedSnapshot(request: ContainerRecreateRequest, plan: Plan, pod: Pod): string | undefined {
  const createdAt = Date.parse(request.metadata.creationTimestamp);
  const entries = plan.containers.flatMap(({ name, statusContext }) => {
    const status = findContainerStatus(pod, name);
    if (!status?.state?.running) return [];
    const { ready, restartCount, containerID = '' } = status;
    // Kruise goes by the start time alone, and so misses a replacement when the node's clock is behind.
    const isNew =
      containerID !== statusContext.containerID ||
      Date.parse(status.state.running.startedAt ?? '') >= createdAt;
    return isNew ? [{ name, ready, restartCount, containerID }] : [];
  });
  const snapshot = JSON.stringify(entries);
  return snapshot === request.metadata.annotations?.[Annotation.snapshot] ? undefined : snapshot;
}
