import { readRecord } from '../../api/container-recreate/record.js';
import {
  type ContainerRecreateRequest,
  type ContainerState,
  FailureMessage,
} from '../../api/container-recreate/wire.js';
import type { Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { findContainerStatus } from '../core/pod.js';
import { DEFAULT_GRACE_SECONDS, isTarget } from './admission.js';
import { containerStates, drainedAt, isFinished, mayAwaitItsTurn } from './lifecycle.js';

// A stop cannot be taken back. It outlasts a request that is deleted or late, while the Pod may still look ready.

/**
 * The message that records which instance is about to be stopped. It is saved before the stop, so that
 * after a crash the agent can tell that instance from its replacement, and never stops both.
 */
export const STOPPING = 'stopping ';

/** Beyond the grace period: the least that a stop gets, and the kubelet's report of the exit. */
const REPORTED_WITHIN_MS = 10 * SECOND;

export function chosenInstance({ phase, message }: ContainerState): string | undefined {
  return phase === 'Pending' && message?.startsWith(STOPPING) ? message.slice(STOPPING.length) : undefined;
}

/** For a request that is over: until when it may still take down a container that the Pod shows as running. */
export function stopEndsBy(
  request: ContainerRecreateRequest,
  pod: Pod | undefined,
  now: number,
): number | undefined {
  const plan = readRecord(request)?.plan;
  if (!plan || !isTarget(plan, pod)) return undefined;
  const { forceRecreate, terminationGracePeriodSeconds = DEFAULT_GRACE_SECONDS } = plan.strategy;
  const endedAt = Date.parse(request.status?.completionTime ?? request.metadata.deletionTimestamp ?? '');
  const until = endedAt + terminationGracePeriodSeconds * SECOND + REPORTED_WITHIN_MS;
  const wasDrained = (drainedAt(request, plan) ?? Infinity) <= endedAt;
  if (!wasDrained || now >= until) return undefined;

  const isInFlight = containerStates(request, plan).some((state, index) => {
    const status = findContainerStatus(pod, state.name);
    if (state.phase === 'Succeeded' || !status?.state?.running) return false;
    const chosen = chosenInstance(state);
    if (chosen !== undefined) return status.containerID === chosen;
    const isBaseline = status.containerID === plan.containers[index]?.statusContext.containerID;
    return state.isKilled ? isBaseline : hidesStops(request) && (isBaseline || forceRecreate === true);
  });
  return isInFlight ? until : undefined;
}

/** The deadline's message replaces the one that names the instance, and kruise-daemon never writes that. */
function hidesStops(request: ContainerRecreateRequest): boolean {
  const { phase, message } = request.status ?? {};
  return isFinished(request)
    ? message === FailureMessage.deadline
    : phase === 'Recreating' && mayAwaitItsTurn(request);
}
