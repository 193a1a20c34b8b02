import type { Plan } from '../../api/container-recreate/record.js';
import type { Reader } from '../../api/core/change.js';
import { type ContainerStatus, nodes, type Pod } from '../../api/core/objects.js';
import { lastSeen, quoted, warningsOf } from '../core/pod-cause.js';
import { findContainerStatus, STARTING } from '../core/pod.js';

// What keeps a stopped container away, in the kubelet's words.

/** It follows any failed start, and hides why that failed. */
export const BACK_OFF = 'CrashLoopBackOff';

/** A container's message. The kubelet's reason follows it, if there is one. */
export const AWAITING_KUBELET = 'waiting for the kubelet to start a new container';

const PROBE_FAILED = 'Unhealthy';
const NOT_ABOUT_STARTS = [PROBE_FAILED, 'BackOff', 'FailedPreStopHook'];

/** As `Reason: message`. `undefined` for a container that runs, or is only on its way. */
export function waitingCause(status: ContainerStatus | undefined): string | undefined {
  const { reason, message } = status?.state?.waiting ?? {};
  if (!reason || STARTING.includes(reason)) return undefined;
  return message ? `${reason}: ${quoted(message)}` : reason;
}

export function isHeldByKubelet({ containers }: Plan, pod: Pod): boolean {
  return containers.some(({ name }) => waitingCause(findContainerStatus(pod, name)));
}

/** `undefined` if the next move is the agent's. */
export async function findBlocker(reader: Reader, plan: Plan, pod: Pod): Promise<string | undefined> {
  const node = await reader.find(nodes, { name: plan.nodeName });
  const ready = node?.status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready && ready.status !== 'True') return saying(`node ${plan.nodeName} is not ready`, ready.message);

  const away = plan.containers.flatMap(({ name, statusContext }) => {
    const status = findContainerStatus(pod, name);
    const isUp = status?.state?.running && (status.ready || status.containerID === statusContext.containerID);
    return status && !isUp ? [status] : [];
  });
  const status = away.find(waitingCause) ?? away[0];
  if (!status) return undefined;

  const { name, state, lastState } = status;
  const since = state?.running?.startedAt ?? (state?.terminated ?? lastState?.terminated)?.finishedAt ?? '';
  const warning = async (isRelevant: (reason: string) => boolean): Promise<string | undefined> =>
    (await warningsOf(reader, pod)).find(
      (event) => isRelevant(event.reason ?? '') && lastSeen(event) >= since,
    )?.message;
  if (state?.running)
    return saying(`container ${name} is not ready`, await warning((reason) => reason === PROBE_FAILED));

  const cause = waitingCause(status);
  const isTelling = cause !== undefined && state?.waiting?.reason !== BACK_OFF;
  const words = isTelling ? cause : await warning((reason) => !NOT_ABOUT_STARTS.includes(reason));
  return saying(`the kubelet has not started container ${name}`, words ?? cause);
}

function saying(state: string, words: string | undefined): string {
  return words ? `${state}: ${quoted(words)}` : state;
}
