import { statefulSets } from '../../../api/core/apps.js';
import { controllerOf } from '../../../api/core/meta.js';
import {
  clusterDefinitions,
  type ComponentDef,
  GENERATION,
  type StateMachine,
  stateMachines,
} from '../../../api/ops-request/legacy/kubeblocks.js';
import type { ObservedState, Target } from '../observed.js';
import { type PodRules, workloadNameOf } from '../pod-rules.js';

export const legacyPodRules: PodRules = {
  async availability(observed, target, pod) {
    const needsRole = ['Consensus', 'Replication'].includes(
      (await componentDefOf(observed, target))?.workloadType ?? '',
    );
    const workload = await observed.find(statefulSets, workloadNameOf(observed, pod));
    return { needsRole, minReadySeconds: workload?.spec.minReadySeconds ?? 0 };
  },

  // A Deployment's pod would come back from its old ReplicaSet.
  async isReplaceable(observed, _target, pod) {
    const machine = await observed.find(stateMachines, workloadNameOf(observed, pod));
    return (
      controllerOf(pod)?.kind === statefulSets.kind && machine !== undefined && isPassedOn(observed, machine)
    );
  },
};

/** The Cluster's spec has gone through the state machine, and its StatefulSet has seen it. */
export async function isPassedOn(
  observed: ObservedState,
  { metadata, status }: StateMachine,
): Promise<boolean> {
  const set = await observed.find(statefulSets, metadata.name);
  return (
    metadata.annotations?.[GENERATION] === String(observed.cluster.metadata.generation) &&
    status?.observedGeneration === metadata.generation &&
    status?.currentGeneration === metadata.generation &&
    set?.status?.observedGeneration === set?.metadata.generation
  );
}

export async function componentDefOf(
  observed: ObservedState,
  { spec }: Target,
): Promise<ComponentDef | undefined> {
  const definition = await observed.find(
    clusterDefinitions,
    observed.cluster.spec.clusterDefinitionRef ?? '',
  );
  return definition?.spec.componentDefs.find(({ name }) => name === spec.componentDefRef);
}
