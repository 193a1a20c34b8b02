import { isDeleting } from '../core/meta.js';
import { type Pod, pods } from '../core/objects.js';
import { findContainerStatus, isPodReady } from '../core/pod.js';
import type { Instance } from './instances.js';
import { type Move, ofPods, type Tracking } from './operations/operation.js';
import type { Scene, Target } from './scene.js';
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
  const items: RollingItem[] = [];
  for (const instance of target.spec.stop ? [] : instances) {
    const objectKey = `Pod/${instance.name}`;
    const pod = await scene.pod(instance.name);
    const judgement =
      pod && !isDeleting(pod)
        ? await judgeRolling(scene, target, pod, instance, rolling)
        : ({ status: 'Processing', message: `${objectKey} is being replaced` } as const);
    items.push({ component: target.name, objectKey, ...judgement });
  }
  return items;
}

type Verdict = Judgement & Pick<RollingItem, 'advice' | 'repair'>;

async function judgeRolling(
  scene: Scene,
  target: Target,
  pod: Pod,
  instance: Instance,
  rolling: Rolling,
): Promise<Verdict> {
  if (rolling.isApplied(pod, instance)) return judge(scene, target, pod, rolling.done);
  const { cancelTimestamp } = scene.request.status ?? {};
  const changedAt = scene.isCancelling && cancelTimestamp ? Date.parse(cancelTimestamp) : scene.startedAt;
  const isUntouched =
    Date.parse(pod.metadata.creationTimestamp) <= changedAt && !rolling.isTouched?.(pod, instance);
  if (!isUntouched) return judge(scene, target, pod);

  const obstacle = isPodReady(pod) ? undefined : await judgeObstacle(scene, target, pod);
  // In a rollback it is the pod that the request has changed, so it is not Pending, and can fail.
  if (scene.isCancelling) return { ...obstacle, ...(await judge(scene, target, pod)) };
  return obstacle ?? { status: 'Pending', message: `Pod/${pod.metadata.name} waits for its turn` };
}

/**
 * KubeBlocks updates no pod while one is not ready, not even that one, so a change could never mend a pod that it
 * is meant to. One whose database is down serves nobody, and we delete it. Any other is for a person to judge.
 */
async function judgeObstacle(scene: Scene, target: Target, pod: Pod): Promise<Verdict> {
  const { namespace = '', name } = pod.metadata;
  const advice = `To replace it now, run: kubectl -n ${namespace} delete pod ${name}`;
  const failure = scene.dialect.pods.failure(scene, target, pod);
  const state = failure ? `is failing: ${failure.cause}` : 'is not ready';
  const message = `Pod/${name} ${state}. KubeBlocks changes no pod until it is ready. ${advice}`;
  const verdict: Verdict = { status: 'Pending', message, advice, recheckAt: failure?.countsFrom };

  const isDown = !findContainerStatus(pod, pod.spec.containers[0]?.name ?? '')?.ready;
  if (!isDown || scene.now < (failure?.countsFrom ?? Infinity)) return verdict;
  if (!(await scene.dialect.pods.isReplaceable(scene, target, pod))) return verdict;
  const summary = `Delete pod ${name}, which is failing, so that it comes back with the change`;
  return { ...verdict, repair: { summary, changes: [{ do: 'delete', resource: pods, object: pod }] } };
}
