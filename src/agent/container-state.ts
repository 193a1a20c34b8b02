import type { Plan } from '../api/container-recreate/record.js';
import type { Baseline, ContainerState } from '../api/container-recreate/wire.js';
import type { Pod } from '../api/core/objects.js';
import { AWAITING_KUBELET, BACK_OFF, waitingCause } from '../domain/container-recreate/blocker.js';
import { isSettled } from '../domain/container-recreate/lifecycle.js';
import { chosenInstance, STOPPING } from '../domain/container-recreate/stop.js';
import { findContainer, findContainerStatus, hasPodEnded } from '../domain/core/pod.js';
import type { Instance } from './runtime.js';

// The agent's rules. They are pure: whatever must survive a crash is in the states that they return.

const WILL_NOT_RESTART = 'container has stopped and will not restart';
const POD_ENDED = 'the Pod has ended';

export interface Observation {
  previous: ContainerState;
  baseline: Baseline;
  instance: Instance | undefined;
  pod: Pod;
  strategy: Plan['strategy'];
  /** By the node's clock. */
  now: number;
}

export function nextState({ previous, baseline, instance, pod, strategy, now }: Observation): ContainerState {
  if (isSettled(previous)) return previous;
  const { name } = previous;
  const chosen = chosenInstance(previous);
  // Only an exit or a replacement shows that the stop happened. A runtime that lists nothing shows neither.
  const mayStillRun = instance ? instance.id === chosen && instance.state !== 'exited' : !hasPodEnded(pod);
  if (chosen !== undefined && mayStillRun) return previous;

  const isKilled = previous.isKilled === true || chosen !== undefined;
  const state = (phase: ContainerState['phase'], message?: string): ContainerState => ({
    name,
    phase,
    ...(message && { message }),
    ...(isKilled && { isKilled }),
  });
  if (!instance) {
    // The kubelet removes the containers of a Pod that has ended, and none will come back.
    return hasPodEnded(pod)
      ? state('Failed', `${WILL_NOT_RESTART}: ${POD_ENDED}`)
      : state('Pending', 'not found container on Node');
  }
  if (instance.state === 'exited') {
    const reason = whyNoRestart(pod, name, instance);
    return reason
      ? state('Failed', `${WILL_NOT_RESTART}: ${reason}`)
      : state('Recreating', awaitingKubelet(previous, pod));
  }

  const hasRestarted = instance.id !== baseline.containerID || instance.restartCount > baseline.restartCount;
  const isReplacement =
    isKilled || previous.phase === 'Recreating' || (hasRestarted && !strategy.forceRecreate);
  if (!isReplacement) return state('Pending');

  const status = findContainerStatus(pod, name);
  if (instance.state === 'starting' && waitingCause(status))
    return state('Recreating', awaitingKubelet(previous, pod));
  if (instance.state !== 'running' || status?.containerID !== instance.id || !status.ready) {
    return state('Recreating', 'waiting for the new container to be ready');
  }
  return now > oldEnoughAt(instance, strategy)
    ? state('Succeeded')
    : state('Recreating', `waiting for the new container to run for ${strategy.minStartedSeconds ?? 0}s`);
}

export function oldEnoughAt({ startedAt }: Instance, { minStartedSeconds = 0 }: Plan['strategy']): number {
  return minStartedSeconds > 0 ? startedAt + minStartedSeconds * 1000 : -Infinity;
}

export type Decision = { do: 'complete' | 'wait' } | { do: 'stop'; name: string; instance: Instance };

/** Walks the containers in order. At most one is stopped at a time, even when they need not be ordered. */
export function decide(
  states: ContainerState[],
  instances: Map<string, Instance>,
  strategy: Plan['strategy'],
): Decision {
  const hasFailed = states.some(({ phase }) => phase === 'Failed') && strategy.failurePolicy !== 'Ignore';
  if (hasFailed || states.every(isSettled)) return { do: 'complete' };
  for (const { name, phase } of states) {
    if (phase === 'Recreating' && strategy.orderedRecreate) break;
    if (phase !== 'Pending') continue;
    const instance = instances.get(name);
    return instance ? { do: 'stop', name, instance } : { do: 'wait' };
  }
  return { do: 'wait' };
}

export function aboutToStop(name: string, instance: Instance): ContainerState {
  return { name, phase: 'Pending', message: STOPPING + instance.id };
}

/** Between failed starts the kubelet speaks only of its back-off, so the reason for them is kept. */
function awaitingKubelet({ name, message = '' }: ContainerState, pod: Pod): string {
  const cause = waitingCause(findContainerStatus(pod, name));
  if (!cause) return AWAITING_KUBELET;
  const prefix = `${AWAITING_KUBELET}: `;
  const knowsMore = message.startsWith(prefix) && !message.startsWith(prefix + BACK_OFF);
  return cause.startsWith(BACK_OFF) && knowsMore ? message : prefix + cause;
}

function whyNoRestart(pod: Pod, name: string, { exitCode }: Instance): string | undefined {
  if (hasPodEnded(pod)) return POD_ENDED;
  const container = findContainer(pod, name);
  const rule = container?.restartPolicyRules?.find(
    ({ exitCodes }) => (exitCodes?.values?.includes(exitCode) ?? false) === (exitCodes?.operator === 'In'),
  );
  if (rule) return undefined;
  const policy = container?.restartPolicy ?? pod.spec.restartPolicy;
  if (policy === 'Never') return 'its restartPolicy is Never';
  return policy === 'OnFailure' && exitCode === 0
    ? 'it exited with 0 and its restartPolicy is OnFailure'
    : undefined;
}
