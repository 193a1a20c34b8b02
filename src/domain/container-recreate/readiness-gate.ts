import { READINESS_GATE } from '../../api/container-recreate/wire.js';
import { isRecord, parseJson } from '../../api/core/annotations.js';
import { isDeleting, keyOf, type ObjectName } from '../../api/core/meta.js';
import type { Pod, PodCondition } from '../../api/core/objects.js';
import { timestamp } from '../../api/core/time.js';
import { podCondition } from '../core/pod.js';

// The KruisePodReady condition, which we share with Kruise. Its message lists who holds the Pod unready.
// Each edit returns the Pod's new conditions, or `undefined` when there is nothing to write.

const USER_AGENT = 'ContainerRecreateRequest';

interface Holder {
  userAgent: string;
  key: string;
}

export function hasGate({ spec }: Pod): boolean {
  return spec.readinessGates?.some(({ conditionType }) => conditionType === READINESS_GATE) ?? false;
}

/** A gated Pod never becomes Ready until someone sets the condition for the first time. */
export function needsInitialising(pod: Pod): boolean {
  return hasGate(pod) && !isDeleting(pod) && !podCondition(pod, READINESS_GATE);
}

/** The names of the requests that hold this Pod unready. */
export function holdingRequests(pod: Pod): string[] {
  const prefix = `${pod.metadata.namespace ?? ''}/`;
  return holdersOf(pod)
    .filter(({ userAgent, key }) => userAgent === USER_AGENT && key.startsWith(prefix))
    .map(({ key }) => key.slice(prefix.length));
}

export function initialised(pod: Pod, now: number): PodCondition[] | undefined {
  return needsInitialising(pod) ? edited(pod, now, [{ type: READINESS_GATE, status: 'True' }]) : undefined;
}

export function held(pod: Pod, request: ObjectName, now: number): PodCondition[] | undefined {
  if (holdingRequests(pod).includes(request.name)) return undefined;
  const edits = [gateHeldBy([...holdersOf(pod), { userAgent: USER_AGENT, key: keyOf(request) }])];
  // The kubelet would follow, but traffic should stop flowing with this very write.
  if (podCondition(pod, 'ContainersReady')?.status === 'True') {
    edits.push({
      type: 'Ready',
      status: 'False',
      reason: 'ReadinessGatesNotReady',
      message: `the status of pod readiness gate "${READINESS_GATE}" is not "True", but False`,
    });
  }
  return edited(pod, now, edits);
}

export function released(pod: Pod, request: ObjectName, now: number): PodCondition[] | undefined {
  if (isDeleting(pod) || !holdingRequests(pod).includes(request.name)) return undefined;
  const others = holdersOf(pod).filter(
    ({ userAgent, key }) => userAgent !== USER_AGENT || key !== keyOf(request),
  );
  return edited(pod, now, [gateHeldBy(others)]);
}

function holdersOf(pod: Pod): Holder[] {
  const entries = parseJson(podCondition(pod, READINESS_GATE)?.message);
  const isHolder = (entry: unknown): entry is Holder =>
    isRecord(entry) && typeof entry.userAgent === 'string' && typeof entry.key === 'string';
  return Array.isArray(entries) ? entries.filter(isHolder) : [];
}

function gateHeldBy(holders: Holder[]): PodCondition {
  const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
  const sorted = holders.toSorted((a, b) => compare(a.userAgent, b.userAgent) || compare(a.key, b.key));
  return {
    type: READINESS_GATE,
    status: holders.length > 0 ? 'False' : 'True',
    message: JSON.stringify(sorted),
  };
}

/** Unlike `setConditions`, it keeps the fields that an edit leaves out, and dates a change of holders too. */
function edited(pod: Pod, now: number, edits: PodCondition[]): PodCondition[] {
  const conditions = new Map((pod.status?.conditions ?? []).map((condition) => [condition.type, condition]));
  for (const edit of edits) {
    conditions.set(edit.type, { ...conditions.get(edit.type), ...edit, lastTransitionTime: timestamp(now) });
  }
  return [...conditions.values()];
}
