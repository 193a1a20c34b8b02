import { isDeleting } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { findContainerStatus, isPodReady } from '../core/pod.js';
import type { Instance } from './instances.js';
import { type Move, ofPods, type Tracking } from './operations/operation.js';
import { failureOf } from './pod-rules.js';
import { type Scene, type Target, targetsOf } from './scene.js';
import { type Item, judge, type Judgement } from './tracking.js';

// A change that every pod of a component must take, which KubeBlocks brings to them one by one.

export interface Rolling {
  /** What a pod is once it is done, such as "restarted". */
  done: string;
  isApplied: (pod: Pod, instance: Instance) => boolean;
  /** The change has reached its spec, though it may not have taken effect. */
  isTouched?: (pod: Pod, instance: Instance) => boolean;
}

export interface RollingItem extends Item {
  repair?: Move;
}

const STOPPED = 'It is stopped, so no pod has changed. Its pods get the change when it starts';

export async function ofRollout(
  scene: Scene,
  names: string[],
  itemsOf: (name: string) => Promise<RollingItem[]>,
  awaited = names,
): Promise<Tracking> {
  const tracking = await ofPods(names, itemsOf, awaited);
  const items: RollingItem[] = tracking.items ?? [];
  const move = items.find(({ repair }) => repair)?.repair;
  const stopped = names.filter((name) => scene.target(name).spec.stop);
  return {
    ...tracking,
    move,
    warnings: move && [{ reason: 'ReplacingPod', message: move.summary }],
    reports: Object.fromEntries(stopped.map((name) => [name, { message: STOPPED }])),
  };
}

export async function trackRolling(
  scene: Scene,
  target: Target,
  instances: Instance[],
  rolling: Rolling,
): Promise<RollingItem[]> {
  const members: { instance: Instance; pod?: Pod; isUntouched: boolean }[] = [];
  for (const instance of target.spec.stop ? [] : instances) {
    const found = await scene.pod(instance.name);
    const pod = found && !isDeleting(found) ? found : undefined;
    members.push({
      instance,
      pod,
      isUntouched: pod !== undefined && lacksChange(scene, pod, instance, rolling),
    });
  }
  const isInDoubt = members.some(({ pod, isUntouched }) => !isUntouched && !(pod && isPodReady(pod)));

  const items: RollingItem[] = [];
  for (const { instance, pod, isUntouched } of members) {
    const objectKey = `Pod/${instance.name}`;
    let verdict: Verdict = { status: 'Processing', message: `${objectKey} is being replaced` };
    if (pod && isUntouched) verdict = await judgeUntouched(scene, target, pod, isInDoubt);
    else if (pod)
      verdict = await judge(scene, target, pod, rolling.isApplied(pod, instance) ? rolling.done : undefined);
    items.push({ component: target.name, objectKey, ...verdict });
  }
  return items;
}

/** A Cluster can stay Updating for good behind a pod that an earlier change has broken. */
export async function isHeldUp(scene: Scene): Promise<boolean> {
  if (scene.cluster.status?.phase !== 'Updating') return false;
  const all = await Promise.all(targetsOf(scene.cluster).map((target) => scene.pods(target)));
  return all.flat().some((pod) => !isDeleting(pod) && scene.now >= (failureOf(pod)?.countsFrom ?? Infinity));
}

type Verdict = Judgement & Pick<RollingItem, 'advice' | 'repair'>;

function changedAt({ request, isCancelling, startedAt }: Scene): number {
  const { cancelTimestamp } = request.status ?? {};
  return isCancelling && cancelTimestamp ? Date.parse(cancelTimestamp) : startedAt;
}

function lacksChange(scene: Scene, pod: Pod, instance: Instance, { isApplied, isTouched }: Rolling): boolean {
  const isOld = Date.parse(pod.metadata.creationTimestamp) <= changedAt(scene);
  return isOld && !isApplied(pod, instance) && !isTouched?.(pod, instance);
}

async function judgeUntouched(scene: Scene, target: Target, pod: Pod, isInDoubt: boolean): Promise<Verdict> {
  const obstacle = isPodReady(pod) ? undefined : await judgeObstacle(scene, target, pod, isInDoubt);
  // In a rollback it is the pod that the request has changed, so it is not Pending, and can fail.
  if (scene.isCancelling) return { ...obstacle, ...(await judge(scene, target, pod)) };
  return obstacle ?? { status: 'Pending', message: `Pod/${pod.metadata.name} waits for its turn` };
}

/**
 * KubeBlocks updates no pod while one is not ready, not even that one, so a change could never mend a pod that it
 * is meant to. One whose database is not running serves nobody, and we delete it. Any other is for a person to judge.
 * `isInDoubt`: a pod that has the change is not ready, so the change may be what has broken this one since.
 */
async function judgeObstacle(scene: Scene, target: Target, pod: Pod, isInDoubt: boolean): Promise<Verdict> {
  const { namespace = '', name } = pod.metadata;
  const advice = `To replace it now, run: kubectl -n ${namespace} delete pod ${name}`;
  const failure = failureOf(pod);
  const state = failure ? `is failing: ${failure.cause}` : 'is not ready';
  const message = `Pod/${name} ${state}. KubeBlocks changes no pod until it is ready. ${advice}`;
  const verdict: Verdict = { status: 'Pending', message, advice, recheckAt: failure?.countsFrom };

  const isRunning =
    findContainerStatus(pod, pod.spec.containers[0]?.name ?? '')?.state?.running !== undefined;
  if (isRunning || !failure || scene.now < failure.countsFrom) return verdict;
  if (isInDoubt && failure.since >= changedAt(scene)) return verdict;
  if (!(await scene.dialect.pods.isReplaceable(scene, target, pod))) return verdict;
  const summary = `Delete pod ${name}, which is failing, so that it comes back with the change`;
  return { ...verdict, repair: { summary, changes: [{ do: 'delete', resource: pods, object: pod }] } };
}
