import { deployments, statefulSets } from '../../../api/core/apps.js';
import { isDeleting } from '../../../api/core/meta.js';
import type { Pod } from '../../../api/core/objects.js';
import { stateMachines } from '../../../api/ops-request/legacy/kubeblocks.js';
import { Label } from '../../../api/ops-request/wire.js';
import { BROKEN } from '../assessment.js';
import { type Placed, replicasOf } from '../instances.js';
import type { ObservedState, Target } from '../observed.js';
import type { Tracking } from '../operations/operation.js';
import { ofRollout, type Rolling, trackRolling } from '../rollout.js';
import { FAILED_FOR_MS, isNewPod, type Item, trackMembership } from '../tracking.js';
import { isPassedOn } from './pod-rules.js';

// A legacy Cluster has no `upToDate`, so its workloads must show that the change has gone all the way through.

export function ofRolling(observed: ObservedState, names: string[], rolling: Rolling): Promise<Tracking> {
  return ofComponents(observed, names, async (target) =>
    trackRolling(observed, target, await instancesAt(observed, target, replicasOf(target.spec)), rolling),
  );
}

/** For a change of the pods' spec, which KubeBlocks may find to be none. */
export async function ofReplacement(
  observed: ObservedState,
  names: string[],
  done: string,
): Promise<Tracking> {
  const isSettled = (await whatIsUnsettled(observed)) === undefined;
  const since = observed.isCancelling ? observed.request.status?.cancelTimestamp : undefined;
  const isApplied = (pod: Pod): boolean =>
    (since ? pod.metadata.creationTimestamp >= since : isNewPod(observed, pod)) ||
    (isSettled &&
      observed.target(pod.metadata.labels?.[Label.component] ?? names[0] ?? '').phase === 'Running');
  return ofRolling(observed, names, { done, isApplied });
}

/** `countsOf` gives a component's replicas before and after the change. */
export function ofMembership(
  observed: ObservedState,
  names: string[],
  countsOf: (target: Target) => [number, number],
): Promise<Tracking> {
  return ofComponents(observed, names, async (target) => {
    const [before, after] = countsOf(target);
    const recorded = observed.last(target.name)?.targetResources?.pods;
    const staying = await instancesAt(observed, target, after);
    const former = await instancesAt(observed, target, before, after < before ? recorded : undefined);
    const items = await trackMembership(observed, target, former, staying);
    return items.map((item) => ({ ...item, group: undefined }));
  });
}

/** A Deployment's pods have no names to foresee, so they are the oldest that it has, or those that were recorded. */
async function instancesAt(
  observed: ObservedState,
  target: Target,
  replicas: number,
  recorded?: string[],
): Promise<Placed[]> {
  const numbered = await observed.instances(target, { replicas });
  if (!(await observed.find(deployments, `${observed.clusterName}-${target.name}`))) return numbered;
  const live = (await observed.pods(target))
    .filter((pod) => !isDeleting(pod))
    .sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
  const names = recorded ?? live.map(({ metadata }) => metadata.name);
  return numbered.map((instance, index) => ({ ...instance, name: names[index] ?? instance.name }));
}

async function ofComponents(
  observed: ObservedState,
  names: string[],
  itemsOf: (target: Target) => Promise<Item[]>,
): Promise<Tracking> {
  const tracking = await ofRollout(observed, names, itemsOf);
  // Its phase stays Updating, however long a pod fails, while another has the old revision.
  const failing = tracking.items?.filter(({ status }) => status === 'Failing') ?? [];
  const failure = names.map((name) => lastingFailure(observed, name, failing)).find(Boolean);
  return {
    ...tracking,
    broken: failing.map(({ component }) => component),
    unsettled: await whatIsUnsettled(observed),
    result: failure ? { failure } : undefined,
  };
}

function lastingFailure(
  { request, cluster, now }: ObservedState,
  name: string,
  failing: Item[],
): string | undefined {
  const { phase = '', message = {} } = cluster.status?.components?.[name] ?? {};
  const since = Date.parse(request.status?.components?.[name]?.lastFailedTime ?? '');
  const own = failing.filter(({ component }) => component === name).map((item) => item.message);
  if (!(BROKEN.includes(phase) || own.length > 0) || !(now >= since + FAILED_FOR_MS)) return undefined;
  // KubeBlocks never clears its messages, so they may be of an earlier failure.
  const causes =
    own.length > 0 ? own : Object.entries(message).map(([object, cause]) => `${object}: ${cause}`);
  return [`Component ${name} stays ${phase}`, ...causes].join('. ');
}

async function whatIsUnsettled(observed: ObservedState): Promise<string | undefined> {
  const { metadata: cluster, status: { observedGeneration, phase } = {} } = observed.cluster;
  if (observedGeneration !== cluster.generation || phase === 'Updating' || phase === 'Stopping')
    return `Cluster ${cluster.name} to settle`;

  for (const machine of await observed.owned(stateMachines)) {
    const { metadata } = machine;
    const set = await observed.find(statefulSets, metadata.name);
    const own = await observed.pods({ name: metadata.labels?.[Label.component] ?? '', spec: {} });
    const isSettled =
      (await isPassedOn(observed, machine)) &&
      own.every((pod) => pod.metadata.labels?.['controller-revision-hash'] === set?.status?.updateRevision);
    if (!isSettled) return `ReplicatedStateMachine ${metadata.name} to settle`;
  }
  return undefined;
}
