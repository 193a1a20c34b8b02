import { statefulSets } from '../../../api/core/apps.js';
import { controllerOf } from '../../../api/core/meta.js';
import {
  clusterDefinitions,
  type ComponentDef,
  GENERATION,
  type StateMachine,
  stateMachines,
} from '../../../api/ops-request/legacy/kubeblocks.js';
import { type PodRules, workloadNameOf } from '../pod-rules.js';
import type { Scene, Target } from '../scene.js';

export const legacyPodRules: PodRules = {
  async availability(scene, target, pod) {
    const needsRole = ['Consensus', 'Replication'].includes(
      (await componentDefOf(scene, target))?.workloadType ?? '',
    );
    const workload = await scene.find(statefulSets, workloadNameOf(scene, pod));
    return { needsRole, minReadySeconds: workload?.spec.minReadySeconds ?? 0 };
  },

  // A Deployment's pod would come back from its old ReplicaSet.
  async isReplaceable(scene, _target, pod) {
    const machine = await scene.find(stateMachines, workloadNameOf(scene, pod));
    return (
      controllerOf(pod)?.kind === statefulSets.kind && machine !== undefined && isPassedOn(scene, machine)
    );
  },
};

/** The Cluster's spec has gone through the state machine, and its StatefulSet has seen it. */
export async function isPassedOn(scene: Scene, { metadata, status }: StateMachine): Promise<boolean> {
  const set = await scene.find(statefulSets, metadata.name);
  return (
    metadata.annotations?.[GENERATION] === String(scene.cluster.metadata.generation) &&
    status?.observedGeneration === metadata.generation &&
    status?.currentGeneration === metadata.generation &&
    set?.status?.observedGeneration === set?.metadata.generation
  );
}

export async function componentDefOf(scene: Scene, { spec }: Target): Promise<ComponentDef | undefined> {
  const definition = await scene.find(clusterDefinitions, scene.cluster.spec.clusterDefinitionRef ?? '');
  return definition?.spec.componentDefs.find(({ name }) => name === spec.componentDefRef);
}
