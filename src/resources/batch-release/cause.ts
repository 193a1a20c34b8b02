import type { Reader } from '../core/change.js';
import type { KubeObject } from '../core/meta.js';
import { type Event, events, type Pod } from '../core/objects.js';
import { containerStatuses, isNodeLost, isPodReady, podCondition, podTrouble } from '../core/pod.js';
import { SECOND } from '../core/time.js';
import type { Workload } from './workloads/workload.js';

// Why a workload's pods are not there or not ready, in the words of its controller, the scheduler or the kubelet.

const MAX_QUOTE_LENGTH = 400;
const FIRST_RECHECK_MS = 15 * SECOND;
const SEPARATOR = '; ';

export interface Cause {
  description: string;
  /** It is more than the time that a pod takes to start or to stop. */
  isFailing: boolean;
  /** An Event wakes nothing, so a pod that has said nothing yet is asked again, ever less often. */
  recheckAt?: number;
}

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
    if (pod) return whyUnready(reader, pod, now);
  }
  const pod = terminating.find(isNodeLost) ?? terminating[0];
  if (!pod) return undefined;
  const isFailing = isNodeLost(pod);
  const description = `pod ${pod.metadata.name} is terminating${isFailing ? `: ${lostNode(pod)}` : ''}`;
  return { description, isFailing };
}

export function withCause(message: string, cause: string | undefined): string {
  return cause ? `${message}${SEPARATOR}${cause}` : message;
}

export function causeIn(message: string): string | undefined {
  return new RegExp(`${SEPARATOR}(pods? .*)`, 's').exec(message)?.[1];
}

async function whyUnready(reader: Reader, pod: Pod, now: number): Promise<Cause> {
  const unready = `pod ${pod.metadata.name} is not ready`;
  if (isNodeLost(pod)) return { description: `${unready}: ${lostNode(pod)}`, isFailing: true };
  const trouble = podTrouble(pod);
  if (trouble) {
    const words =
      podCondition(pod, 'PodScheduled')?.message ??
      containerStatuses(pod).find(({ state }) => state?.waiting?.message)?.state?.waiting?.message;
    return { description: `${unready}: ${trouble}${words ? ` (${quoted(words)})` : ''}`, isFailing: true };
  }

  const warning = (await warningsOf(reader, pod)).find(({ reason }) => reason !== 'FailedScheduling');
  const words = warning?.message ?? podCondition(pod, 'Ready')?.message;
  const createdAt = Date.parse(pod.metadata.creationTimestamp);
  const doublings = Math.floor(Math.log2(Math.max((now - createdAt) / FIRST_RECHECK_MS, 0.5))) + 1;
  return {
    description: words ? `${unready}: ${quoted(words)}` : unready,
    isFailing: false,
    recheckAt: warning ? undefined : createdAt + FIRST_RECHECK_MS * 2 ** doublings,
  };
}

function lostNode({ spec }: Pod): string {
  return `node ${spec.nodeName ?? ''} is not ready`;
}

function isFailedCreate({ reason }: Event): boolean {
  return reason === 'FailedCreate';
}

/** The latest first. */
async function warningsOf(reader: Reader, { metadata: { namespace, uid } }: KubeObject): Promise<Event[]> {
  const found = await reader.list(events, {
    namespace,
    fields: { 'involvedObject.uid': uid, type: 'Warning' },
  });
  const timeOf = (event: Event): string => event.lastTimestamp ?? event.metadata.creationTimestamp;
  return found.sort((a, b) => timeOf(b).localeCompare(timeOf(a)));
}

function quoted(words: string): string {
  return words.replace(/\s+/g, ' ').trim().slice(0, MAX_QUOTE_LENGTH);
}
