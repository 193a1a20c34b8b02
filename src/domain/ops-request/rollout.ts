import { isDeleting } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { findContainerStatus, isPodReady } from '../core/pod.js';
import type { Instance } from './instances.js';
import { type ObservedState, type Target, targetsOf } from './observed.js';
import { type Move, ofPods, type Tracking } from './operations/operation.js';
import { failureOf } from './pod-rules.js';
import { type Item, judge, type Judgement, podRulesOf } from './tracking.js';

// A change that every pod of a component must take, which KubeBlocks brings to them one by one.

export interface Rolling {
  /** What a pod is once it is done, such as "restarted". */
  done: string;
  isApplied: (pod: Pod, instance: Instance) => boolean;
  /** The change has reached its spec, though it may not have taken effect. */
  isTouched?: (pod: Pod, instance: Instance) => boolean;
  /** The change was written, but is not in the Cluster. */
  isUndone?: boolean;
}

interface RollingItem extends Item {
  repair?: Move;
}

const STOPPED = 'It is stopped, so no pod has changed. Its pods get the change when it starts';
const UNDONE =
  'The change is no longer in the Cluster, as when a webhook or a tool undoes it. Delete this request to free the queue';

export async function ofRollout(
  observed: ObservedState,
  names: string[],
  itemsOf: (target: Target) => Promise<RollingItem[]>,
  awaited = names,
): Promise<Tracking> {
  const tracking = await ofPods(observed, names, itemsOf, awaited);
  const items: RollingItem[] = tracking.items ?? [];
  const move = items.find(({ repair }) => repair)?.repair;
  const stopped = names.filter((name) => observed.target(name).spec.stop);
  return {
    ...tracking,
    move,
    warnings: move && [{ reason: 'ReplacingPod', message: move.summary }],
    componentStatus: Object.fromEntries(stopped.map((name) => [name, { message: STOPPED }])),
  };
}

export async function trackRolling(
  observed: ObservedState,
  target: Target,
  instances: Instance[],
  rolling: Rolling,
): Promise<RollingItem[]> {
  const members: { instance: Instance; pod?: Pod; isUntouched: boolean }[] = [];
  for (const instance of target.spec.stop ? [] : instances) {
    const found = await observed.pod(instance.name);
    const pod = found && !isDeleting(found) ? found : undefined;
    const isOld = pod !== undefined && Date.parse(pod.metadata.creationTimestamp) <= changedAt(observed);
    const isUntouched = isOld && !rolling.isApplied(pod, instance) && !rolling.isTouched?.(pod, instance);
    members.push({ instance, pod, isUntouched });
  }
  const isInDoubt = members.some(({ pod, isUntouched }) => !isUntouched && !(pod && isPodReady(pod)));

  const items: RollingItem[] = [];
  for (const { instance, pod, isUntouched } of members) {
    const objectKey = `Pod/${instance.name}`;
    const done = pod && rolling.isApplied(pod, instance) ? rolling.done : undefined;
    let judgement: RollingJudgement = { status: 'Processing', message: `${objectKey} is being replaced` };
    if (isUntouched && rolling.isUndone) judgement = { status: 'Pending', message: UNDONE, advice: UNDONE };
    else if (pod && isUntouched) judgement = await judgeUntouched(observed, target, pod, isInDoubt);
    else if (pod) judgement = await judge(observed, target, pod, done);
    items.push({ component: target.name, objectKey, ...judgement });
  }
  return items;
}

/** A Cluster can stay Updating for good behind a pod that an earlier change has broken. */
export async function isHeldUp(observed: ObservedState): Promise<boolean> {
  if (observed.cluster.status?.phase !== 'Updating') return false;
  const all = await Promise.all(targetsOf(observed.cluster).map((target) => observed.pods(target)));
  return all
    .flat()
    .some((pod) => !isDeleting(pod) && observed.now >= (failureOf(pod)?.countsFrom ?? Infinity));
}

type RollingJudgement = Judgement & Pick<RollingItem, 'advice' | 'repair'>;

function changedAt({ request, isCancelling, startedAt }: ObservedState): number {
  const { cancelTimestamp } = request.status ?? {};
  return isCancelling && cancelTimestamp ? Date.parse(cancelTimestamp) : startedAt;
}

async function judgeUntouched(
  observed: ObservedState,
  target: Target,
  pod: Pod,
  isInDoubt: boolean,
): Promise<RollingJudgement> {
  const blocker = isPodReady(pod) ? undefined : await judgeBlocker(observed, target, pod, isInDoubt);
  // In a rollback it is the pod that the request has changed, so it is not Pending, and can fail.
  if (observed.isCancelling) return { ...blocker, ...(await judge(observed, target, pod)) };
  return blocker ?? { status: 'Pending', message: `Pod/${pod.metadata.name} waits for its turn` };
}

/**
 * KubeBlocks updates no pod while one is not ready, not even that one, so a change could never mend a pod that it
 * is meant to. One whose database is not running serves nobody, and we delete it. Any other is for a person to judge.
 * `isInDoubt`: a pod that has the change is not ready, so the change may be what has broken this one since.
 */
async function judgeBlocker(
  observed: ObservedState,
  target: Target,
  pod: Pod,
  isInDoubt: boolean,
): Promise<RollingJudgement> {
  const { namespace = '', name } = pod.metadata;
  const advice = `To replace it now, run: kubectl -n ${namespace} delete pod ${name}`;
  const failure = failureOf(pod);
  const state = failure ? `is failing: ${failure.cause}` : 'is not ready';
  const message = `Pod/${name} ${state}. KubeBlocks changes no pod until it is ready. ${advice}`;
  const judgement: RollingJudgement = { status: 'Pending', message, advice, recheckAt: failure?.countsFrom };

  const isRunning =
    findContainerStatus(pod, pod.spec.containers[0]?.name ?? '')?.state?.running !== undefined;
  if (isRunning || !failure || observed.now < failure.countsFrom) return judgement;
  if (isInDoubt && failure.since >= changedAt(observed)) return judgement;
  if (!(await podRulesOf(observed).isReplaceable(observed, target, pod))) return judgement;
  const summary = `Delete pod ${name}, which is failing, so that it comes back with the change`;
  return { ...judgement, repair: { summary, changes: [{ do: 'delete', resource: pods, object: pod }] } };
}
