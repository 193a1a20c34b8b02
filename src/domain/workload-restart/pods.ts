import {
  type ContainerRecreateRequest,
  DRAIN_FINALIZER,
  READINESS_GATE,
} from '../../api/container-recreate/wire.js';
import { hasFinalizer } from '../../api/core/meta.js';
import type { Pod } from '../../api/core/objects.js';
import { formatDuration, SECOND } from '../../api/core/time.js';
import type { WorkloadRestart } from '../../api/workload-restart/wire.js';
import { failureOf, hasSucceeded, isFinished } from '../container-recreate/lifecycle.js';
import { availableAt, isNodeLost, isPodReady, podCondition } from '../core/pod.js';
import { containersOf, podAllowanceOf, podDeadlineOf, requestName } from './requests.js';

export interface Restarting {
  pod: Pod;
  request: ContainerRecreateRequest;
  /** When time alone may settle the pod's fate. */
  until: number;
}

/** Where the pods that existed at the start have got to. */
export interface PodStates {
  /** By name. They have no request yet. */
  waiting: Pod[];
  restarting: Restarting[];
  restarted: number;
  replaced: number;
  /** `late` is set if the pod has only run out of time, so that the message lacks a cause. */
  failure?: { pod: string; message: string; late?: Restarting };
}

/** `live` must be read after `requests`, or a pod could seem ready from before its restart. */
export function podStatesOf(
  restart: WorkloadRestart,
  { live, minReadySeconds }: { live: Pod[]; minReadySeconds: number },
  requests: ContainerRecreateRequest[],
  now: number,
): PodStates {
  const { total = 0, startTime = '' } = restart.status ?? {};
  const byName = new Map(requests.map((request) => [request.metadata.name, request]));
  const ours = live
    .filter((pod) => pod.metadata.creationTimestamp < startTime && containersOf(restart, pod).length > 0)
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));

  const podStates: PodStates = {
    waiting: [],
    restarting: [],
    restarted: requests.filter(hasSucceeded).length,
    replaced: 0,
  };
  for (const pod of ours) {
    const request = byName.get(requestName(restart, pod));
    if (!request) podStates.waiting.push(pod);
    const fate = request && fateOf(restart, pod, request, minReadySeconds, now);
    if (!request || !fate) continue;

    const entry = { pod, request, until: fate.until ?? now };
    podStates.restarting.push(entry);
    if (hasSucceeded(request)) podStates.restarted--;
    const { name } = pod.metadata;
    if (!fate.failure) continue;
    const message = `Pod ${name} did not come back: ${fate.failure}`;
    podStates.failure ??= { pod: name, message, late: fate.isLate ? entry : undefined };
  }
  podStates.replaced = Math.max(
    total - podStates.waiting.length - podStates.restarting.length - podStates.restarted,
    0,
  );
  return podStates;
}

/** `undefined` once the pod is back. */
function fateOf(
  restart: WorkloadRestart,
  pod: Pod,
  request: ContainerRecreateRequest,
  minReadySeconds: number,
  now: number,
): { until?: number; failure?: string; isLate?: boolean } | undefined {
  const changedAt = (type: string): number =>
    Date.parse(podCondition(pod, type)?.lastTransitionTime ?? '') || 0;
  const allowedMs = podAllowanceOf(restart);
  let deadline = podDeadlineOf(restart, request) ?? now + allowedMs;

  if (isFinished(request)) {
    if (!hasSucceeded(request)) return { failure: failureOf(request) };
    const until = availableAt(pod, minReadySeconds);
    if (isPodReady(pod)) return now < until ? { until } : undefined;
    // A pod that went down after its request ended must have been ready in between.
    const readyFor = changedAt('Ready') - Date.parse(request.status?.completionTime ?? '');
    if (readyFor > 0 && readyFor <= minReadySeconds * SECOND)
      return { failure: "it went down again within the workload's minReadySeconds" };
    if (readyFor > allowedMs || (readyFor > 0 && isNodeLost(pod))) return undefined;
    // So soon after its restart it may be a blink, or the new settings.
    if (readyFor > 0) deadline = changedAt('Ready') + allowedMs;
    // Only we can end a drain.
    const undrainedAt = hasFinalizer(request, DRAIN_FINALIZER) ? now : changedAt(READINESS_GATE);
    deadline = Math.max(deadline, undrainedAt + allowedMs);
  }
  if (now < deadline) return { until: deadline };
  const failure = `it was not ready within spec.podDeadlineSeconds, ${formatDuration(allowedMs)}`;
  return { failure, isLate: true };
}
