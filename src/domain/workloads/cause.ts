import type { Reader } from '../../api/core/change.js';
import type { Event, Pod } from '../../api/core/objects.js';
import { type Cause, podCause, quoted, warningsOf } from '../core/pod-cause.js';
import { isNodeLost, isPodReady, podTrouble } from '../core/pod.js';
import type { Workload } from './workload.js';

// Why a workload's pods are not there or not ready, in the words of its controller, the scheduler or the kubelet.

const SEPARATOR = '; ';

/** It blames one of the `awaited` pods before any other. */
export async function findCause(
  reader: Reader,
  workload: Workload,
  awaited: Pod[],
  now: number,
): Promise<Cause | undefined> {
  const [live, terminating] = [await workload.livePods(), await workload.terminatingPods()];
  // A ReplicaSet has a condition for this. The other controllers have only an Event.
  const isShort = live.length + terminating.length < workload.replicas && live.every(isPodReady);
  const refusal =
    workload.creationFailure ??
    (isShort ? (await warningsOf(reader, workload.object)).find(isFailedCreate)?.message : undefined);
  if (refusal) return { description: `pods cannot be created: ${quoted(refusal)}`, isFailing: true };

  for (const candidates of [awaited, live]) {
    const unready = candidates.filter((pod) => !isPodReady(pod));
    const pod = unready.find(podTrouble) ?? unready[0];
    if (pod) return podCause(reader, pod, now);
  }
  const pod = terminating.find(isNodeLost) ?? terminating[0];
  return pod && podCause(reader, pod, now);
}

export function withCause(message: string, cause: string | undefined): string {
  return cause ? `${message}${SEPARATOR}${cause}` : message;
}

export function causeIn(message: string): string | undefined {
  return new RegExp(`${SEPARATOR}(pods? .*)`, 's').exec(message)?.[1];
}

function isFailedCreate({ reason }: Event): boolean {
  return reason === 'FailedCreate';
}
