import { isDeleting } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { formatDuration, SECOND } from '../../api/core/time.js';
import type { Checkpoint } from '../../api/ops-request/record.js';
import { Annotation, Label, type ProgressDetail } from '../../api/ops-request/wire.js';
import { troubleInWords } from '../core/pod-cause.js';
import { isPodReady, readySince } from '../core/pod.js';
import { type Placed, without } from './instances.js';
import { legacyPodRules } from './legacy/pod-rules.js';
import type { ObservedState, Target } from './observed.js';
import { failureOf, podRules, type PodRules } from './pod-rules.js';

// How the pods of an operation are followed, one item each.

/** How long a component must stay Failed before its failing pods count, since a crash may heal. */
export const FAILED_FOR_MS = 30 * SECOND;
const TIME_FOR_ROLE_MS = 60 * SECOND;

export interface Item extends Pick<ProgressDetail, 'group' | 'objectKey' | 'actionName' | 'actionTasks'> {
  /** The name under which it is reported in `status.components`. */
  component: string;
  /** `Failing` counts as `Failed` only once its component has been Failed for a while, since crashes can heal. */
  status: ProgressDetail['status'] | 'Failing';
  message: string;
  /** When time alone will change it. */
  recheckAt?: number;
  /** What a person can do about it, if it holds up the other items. */
  advice?: string;
}

export type Judgement = Pick<Item, 'status' | 'message' | 'recheckAt'>;

export function podRulesOf({ dialect }: ObservedState): PodRules {
  return { current: podRules, legacy: legacyPodRules }[dialect.name];
}

/** For a change in which pods there are. */
export async function trackMembership(
  observed: ObservedState,
  target: Target,
  before: Placed[],
  after: Placed[],
): Promise<Item[]> {
  const items: Item[] = [];
  const add = ({ name, member }: Placed, verb: string, judgement: Judgement): number =>
    items.push({
      component: target.name,
      objectKey: `Pod/${name}`,
      group: `${member}/${verb}`,
      ...judgement,
    });

  for (const instance of without(after, before)) {
    const pod = await observed.pod(instance.name);
    const waiting = { status: 'Pending', message: `Pod/${instance.name} is not created yet` } as const;
    add(instance, 'Create', pod ? await judge(observed, target, pod, 'created') : waiting);
  }
  for (const instance of without(before, after)) {
    const pod = await observed.pod(instance.name);
    const key = `Pod/${instance.name}`;
    if (!pod) add(instance, 'Delete', { status: 'Succeed', message: `${key} is gone` });
    else if (isPodReady(pod) && !isDeleting(pod))
      add(instance, 'Delete', { status: 'Pending', message: `${key} still runs` });
    else add(instance, 'Delete', { status: 'Processing', message: `${key} is going` });
  }
  return items;
}

/** `done` is given if the pod has what the operation brings, so that only its availability is in question. */
export async function judge(
  observed: ObservedState,
  target: Target,
  pod: Pod,
  done?: string,
): Promise<Judgement> {
  const key = `Pod/${pod.metadata.name}`;
  const since = isDeleting(pod) ? undefined : readySince(pod);
  if (done && since !== undefined) {
    const { needsRole, minReadySeconds } = await podRulesOf(observed).availability(observed, target, pod);
    const isRoleAwaited =
      needsRole && observed.request.metadata.annotations?.[Annotation.ignoreRoles] !== 'true';
    if (isRoleAwaited && !pod.metadata.labels?.[Label.role]) {
      const dueAt = since + TIME_FOR_ROLE_MS;
      const late = observed.now >= dueAt ? ` after ${formatDuration(TIME_FOR_ROLE_MS)}` : '';
      return failingFrom(dueAt, observed, `${key} is ready, but has no role${late}`);
    }
    const recheckAt = since + minReadySeconds * SECOND;
    if (!needsRole && minReadySeconds > 0 && observed.now < recheckAt)
      return { status: 'Processing', message: `${key} must stay ready for ${minReadySeconds}s`, recheckAt };
    return { status: 'Succeed', message: `${key} is ${done} and available` };
  }

  const failure = failureOf(pod);
  if (failure) return failingFrom(failure.countsFrom, observed, `${key} is failing: ${failure.cause}`);
  const trouble = troubleInWords(pod);
  return { status: 'Processing', message: `${key} is not available yet${trouble ? `: ${trouble}` : ''}` };
}

/**
 * For a pod that joins a component which is Failed already. That phase then says nothing of how long this pod
 * has failed, so the time to heal is counted from its own failure.
 */
export async function judgeNewcomer(
  observed: ObservedState,
  target: Target,
  pod: Pod,
  done: string,
): Promise<Judgement> {
  const judgement = await judge(observed, target, pod, done);
  const failure = judgement.status === 'Failing' && failureOf(pod);
  return failure ? failingFrom(failure.countsFrom + FAILED_FOR_MS, observed, judgement.message) : judgement;
}

export async function isAvailable(observed: ObservedState, target: Target, pod: Pod): Promise<boolean> {
  return (await judge(observed, target, pod, 'running')).status === 'Succeed';
}

function failingFrom(recheckAt: number, { now }: ObservedState, message: string): Judgement {
  return now >= recheckAt ? { status: 'Failing', message } : { status: 'Processing', message, recheckAt };
}

export async function rememberPods(observed: ObservedState): Promise<Checkpoint> {
  return { existing: (await observed.owned(pods)).map(identityOf) };
}

/** Identity decides where `rememberPods` has noted it. A request that upstream began has only the times to go by. */
export function isNewPod({ checkpoint: { existing }, startedAt }: ObservedState, pod: Pod): boolean {
  return existing
    ? !existing.includes(identityOf(pod))
    : Date.parse(pod.metadata.creationTimestamp) >= startedAt;
}

function identityOf({ metadata }: Pod): string {
  return metadata.uid.slice(0, 8);
}
