import { share } from '../../api/core/amount.js';
import type { Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { instanceSets } from '../../api/ops-request/kubeblocks.js';
import { Label } from '../../api/ops-request/wire.js';
import { quoted } from '../core/pod-cause.js';
import { containerStatuses, podCondition } from '../core/pod.js';
import type { ObservedState, Target } from './observed.js';

const FAILING_FOR_MS = 10 * SECOND;

/** When a database's pod counts as available, and when it may be replaced. */
export interface PodRules {
  availability(
    observed: ObservedState,
    target: Target,
    pod: Pod,
  ): Promise<{ needsRole: boolean; minReadySeconds: number }>;
  /** Whether the pod, if it were deleted now, would come back with the request's change, and its owner allows that. */
  isReplaceable(observed: ObservedState, target: Target, pod: Pod): Promise<boolean>;
}

export const podRules: PodRules = {
  async availability(observed, target, pod) {
    const { roles, minReadySeconds = 0 } = (await observed.definition(target))?.spec ?? {};
    if (roles?.length) return { needsRole: true, minReadySeconds };
    const workload = await observed.find(instanceSets, workloadNameOf(observed, pod));
    return { needsRole: false, minReadySeconds: workload?.spec.minReadySeconds ?? minReadySeconds };
  },

  async isReplaceable(observed, { name }, pod) {
    const { components, shardings, observedGeneration } = observed.cluster.status ?? {};
    const hasArrived =
      (components?.[name] ?? shardings?.[name])?.upToDate === true &&
      observedGeneration === observed.cluster.metadata.generation;
    const workload = hasArrived && (await observed.find(instanceSets, workloadNameOf(observed, pod)));
    if (!workload) return false;
    const { replicas = 1, instanceUpdateStrategy, podUpdatePolicy, podUpgradePolicy } = workload.spec;
    return (
      instanceUpdateStrategy?.type !== 'OnDelete' &&
      share(instanceUpdateStrategy?.rollingUpdate?.replicas ?? '100%', replicas) >= replicas &&
      ![podUpdatePolicy, podUpgradePolicy].includes('StrictInPlace')
    );
  },
};

interface Failure {
  cause: string;
  since: number;
  countsFrom: number;
}

export function failureOf(pod: Pod): Failure | undefined {
  for (const status of containerStatuses(pod)) {
    const { waiting, terminated } = status.state ?? {};
    if (!waiting?.message && !terminated?.exitCode) continue;
    const isInit = pod.status?.initContainerStatuses?.includes(status);
    const changedAt = podCondition(pod, isInit ? 'Initialized' : 'ContainersReady')?.lastTransitionTime;
    const cause = waiting
      ? `is in ${waiting.reason ?? 'trouble'} (${quoted(waiting.message ?? '')})`
      : `exited with ${terminated?.exitCode ?? 0}`;
    const since = Date.parse(changedAt ?? pod.metadata.creationTimestamp);
    return { cause: `container ${status.name} ${cause}`, since, countsFrom: since + FAILING_FOR_MS };
  }
  return undefined;
}

export function workloadNameOf({ clusterName }: ObservedState, { metadata }: Pod): string {
  return `${clusterName}-${metadata.labels?.[Label.component] ?? ''}`;
}
