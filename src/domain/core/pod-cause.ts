import type { Reader } from '../../api/core/change.js';
import { isDeleting, type KubeObject } from '../../api/core/meta.js';
import { type Event, events, type Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { containerStatuses, isNodeLost, podCondition, podTrouble } from './pod.js';

// Why a pod is not ready, in the words of the scheduler or the kubelet.

const MAX_QUOTE_LENGTH = 400;
export const FIRST_RECHECK_MS = 15 * SECOND;

export interface Cause {
  description: string;
  /** It is more than the time that a pod takes to start or to stop. */
  isFailing: boolean;
  /** An Event wakes nothing, so a pod that has said nothing yet is asked again, ever less often. */
  recheckAt?: number;
}

/** For a pod that is terminating, or not Ready. */
export async function podCause(reader: Reader, pod: Pod, now: number): Promise<Cause> {
  const state = `pod ${pod.metadata.name} is ${isDeleting(pod) ? 'terminating' : 'not ready'}`;
  if (isNodeLost(pod))
    return { description: `${state}: node ${pod.spec.nodeName ?? ''} is not ready`, isFailing: true };
  if (isDeleting(pod)) return { description: state, isFailing: false };
  const trouble = troubleInWords(pod);
  if (trouble) return { description: `${state}: ${trouble}`, isFailing: true };

  const warning = (await warningsOf(reader, pod)).find(({ reason }) => reason !== 'FailedScheduling');
  const words = warning?.message ?? podCondition(pod, 'Ready')?.message;
  return {
    description: words ? `${state}: ${quoted(words)}` : state,
    isFailing: false,
    recheckAt: warning ? undefined : nextRecheck(Date.parse(pod.metadata.creationTimestamp), now),
  };
}

/** `podTrouble`, with the message that comes with it. */
export function troubleInWords(pod: Pod): string | undefined {
  const trouble = podTrouble(pod);
  const words =
    podCondition(pod, 'PodScheduled')?.message ??
    containerStatuses(pod).find(({ state }) => state?.waiting?.message)?.state?.waiting?.message;
  return trouble && words ? `${trouble} (${quoted(words)})` : trouble;
}

/** 15 s after `since`, then 30 s, 1 min and so on. */
export function nextRecheck(since: number, now: number): number {
  const doublings = Math.floor(Math.log2(Math.max((now - since) / FIRST_RECHECK_MS, 0.5))) + 1;
  return since + FIRST_RECHECK_MS * 2 ** doublings;
}

/** The latest first. */
export async function warningsOf(reader: Reader, { metadata }: KubeObject): Promise<Event[]> {
  const found = await reader.list(events, {
    namespace: metadata.namespace,
    fields: { 'involvedObject.uid': metadata.uid, type: 'Warning' },
  });
  return found.sort((a, b) => lastSeen(b).localeCompare(lastSeen(a)));
}

export function lastSeen(event: Event): string {
  return event.lastTimestamp ?? event.metadata.creationTimestamp;
}

/** Another program's words, on one line and of bounded length. */
export function quoted(words: string): string {
  return words.replace(/\s+/g, ' ').trim().slice(0, MAX_QUOTE_LENGTH);
}
