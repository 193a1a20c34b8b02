import { isDeleting } from '../core/meta.js';
import type { Pod } from '../core/objects.js';
import { containerStatuses, isPodReady, podCondition, readySince } from '../core/pod.js';
import { SECOND } from '../core/time.js';
import type { Instance } from './instances.js';
import { instanceSets } from './kubeblocks.js';
import type { Scene, Target } from './scene.js';
import { Label, type ProgressDetail } from './wire.js';

// How the pods of an operation are followed, one item each.

const FAILING_FOR_MS = 10 * SECOND;

export interface Item {
  /** The name under which it is reported in `status.components`. */
  component: string;
  objectKey: string;
  group?: string;
  /** `Failing` counts as `Failed` only once its component has been Failed for a while, since crashes can heal. */
  status: ProgressDetail['status'] | 'Failing';
  message: string;
  /** When time alone will change it. */
  recheckAt?: number;
}

type Placed = Instance & { member: string };
type Judgement = Pick<Item, 'status' | 'message' | 'recheckAt'>;

export interface Rolling {
  /** What a pod is once it is done, such as "restarted". */
  done: string;
  isApplied: (pod: Pod, instance: Instance) => boolean;
  /** The change has reached its spec, though it may not have taken effect. */
  isTouched?: (pod: Pod, instance: Instance) => boolean;
}

/** For a change that every one of these pods must take. */
export async function trackRolling(
  scene: Scene,
  target: Target,
  instances: Placed[],
  rolling: Rolling,
): Promise<Item[]> {
  const items: Item[] = [];
  for (const instance of target.spec.stop ? [] : instances) {
    const objectKey = `Pod/${instance.name}`;
    const pod = await scene.pod(instance.name);
    const isApplied = pod !== undefined && rolling.isApplied(pod, instance);
    let judgement: Judgement = { status: 'Processing', message: `${objectKey} is being replaced` };
    if (pod && !isDeleting(pod)) {
      const isOld = Date.parse(pod.metadata.creationTimestamp) <= scene.startedAt;
      const isUntouched = !isApplied && isOld && !scene.isCancelling && !rolling.isTouched?.(pod, instance);
      judgement = isUntouched
        ? { status: 'Pending', message: `${objectKey} waits for its turn` }
        : await judge(scene, target, instance, pod, isApplied ? rolling.done : undefined);
    }
    items.push({ component: target.name, objectKey, ...judgement });
  }
  return items;
}

/** For a change in which pods there are. */
export async function trackMembership(
  scene: Scene,
  target: Target,
  before: Placed[],
  after: Placed[],
): Promise<Item[]> {
  const lacking = (some: Placed[], others: Placed[]): Placed[] => {
    const names = new Set(others.map(({ name }) => name));
    return some.filter(({ name }) => !names.has(name));
  };
  const items: Item[] = [];
  const add = ({ name, member }: Placed, verb: string, judgement: Judgement): number =>
    items.push({
      component: target.name,
      objectKey: `Pod/${name}`,
      group: `${member}/${verb}`,
      ...judgement,
    });

  for (const instance of lacking(after, before)) {
    const pod = await scene.pod(instance.name);
    const waiting = { status: 'Pending', message: `Pod/${instance.name} is not created yet` } as const;
    add(instance, 'Create', pod ? await judge(scene, target, instance, pod, 'created') : waiting);
  }
  for (const instance of lacking(before, after)) {
    const pod = await scene.pod(instance.name);
    const key = `Pod/${instance.name}`;
    if (!pod) add(instance, 'Delete', { status: 'Succeed', message: `${key} is gone` });
    else if (isPodReady(pod) && !isDeleting(pod))
      add(instance, 'Delete', { status: 'Pending', message: `${key} still runs` });
    else add(instance, 'Delete', { status: 'Processing', message: `${key} is going` });
  }
  return items;
}

/** `done` is given if the pod has what the operation brings, so that only its availability is in question. */
async function judge(
  scene: Scene,
  target: Target,
  { member }: Placed,
  pod: Pod,
  done?: string,
): Promise<Judgement> {
  const key = `Pod/${pod.metadata.name}`;
  const since = isDeleting(pod) ? undefined : readySince(pod);
  if (done && since !== undefined) {
    const definition = await scene.definition(target);
    if (definition?.spec.roles?.length) {
      const hasRole = Boolean(pod.metadata.labels?.[Label.role]);
      if (!hasRole) return { status: 'Failing', message: `${key} is ready, but has no role` };
    } else {
      const workload = await scene.find(instanceSets, `${scene.clusterName}-${member}`);
      const seconds = workload?.spec.minReadySeconds ?? definition?.spec.minReadySeconds ?? 0;
      const recheckAt = since + seconds * SECOND;
      if (seconds > 0 && scene.now < recheckAt) {
        return { status: 'Processing', message: `${key} must stay ready for ${seconds}s`, recheckAt };
      }
    }
    return { status: 'Succeed', message: `${key} is ${done} and available` };
  }

  const failure = failureOf(pod);
  if (!failure) return { status: 'Processing', message: `${key} is not available yet` };
  const message = `${key} is failing: ${failure.cause}`;
  const recheckAt = failure.since + FAILING_FOR_MS;
  return scene.now >= recheckAt
    ? { status: 'Failing', message }
    : { status: 'Processing', message, recheckAt };
}

function failureOf(pod: Pod): { cause: string; since: number } | undefined {
  for (const status of containerStatuses(pod)) {
    const { waiting, terminated } = status.state ?? {};
    if (!waiting?.message && !terminated?.exitCode) continue;
    const isInit = pod.status?.initContainerStatuses?.includes(status);
    const changedAt = podCondition(pod, isInit ? 'Initialized' : 'ContainersReady')?.lastTransitionTime;
    const cause = waiting
      ? `is in ${waiting.reason ?? 'trouble'}`
      : `exited with ${terminated?.exitCode ?? 0}`;
    return {
      cause: `container ${status.name} ${cause}`,
      since: Date.parse(changedAt ?? pod.metadata.creationTimestamp),
    };
  }
  return undefined;
}
