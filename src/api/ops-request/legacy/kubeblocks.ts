import type { PodTemplate } from '../../core/apps.js';
import { clusterScoped, type KubeObject, namespaced } from '../../core/meta.js';
import type { EnvVar } from '../../core/objects.js';
import type { Cluster } from '../kubeblocks.js';
import type { OpsRequest } from '../wire.js';

// The fields that we use of the kinds that only legacy KubeBlocks has.

/** On a ReplicatedStateMachine: the generation of the Cluster that it was made from. */
export const GENERATION = 'kubeblocks.io/generation';

export interface SwitchoverAction {
  cmdExecutorConfig: { image: string; command: string[]; args?: string[]; env?: EnvVar[] };
  scriptSpecSelectors?: { name: string }[];
}

export interface ComponentDef {
  name: string;
  workloadType: string;
  characterType?: string;
  consensusSpec?: { leader: { name: string } };
  scriptSpecs?: { name: string; volumeName: string }[];
  switchoverSpec?: { withCandidate?: SwitchoverAction; withoutCandidate?: SwitchoverAction };
}

export interface ClusterDefinition extends KubeObject {
  spec: { componentDefs: ComponentDef[] };
}

export interface ClusterVersion extends KubeObject {
  spec: {
    clusterDefinitionRef: string;
    componentVersions: {
      componentDefRef: string;
      switchoverSpec?: { cmdExecutorConfig?: { image?: string; env?: EnvVar[] } };
    }[];
  };
}

export interface ConfigItem {
  name: string;
  configSpec?: { constraintRef?: string; keys?: string[] };
  configFileParams?: Record<string, { content?: string; parameters?: Record<string, string | undefined> }>;
}

export interface ConfigItemStatus {
  name: string;
  phase?: string;
  message?: string;
  updateRevision?: string;
  reconcileDetail?: {
    currentRevision?: string;
    policy?: string;
    execResult?: string;
    errMessage?: string;
    succeedCount?: number;
    expectedCount?: number;
  };
}

export interface Configuration extends KubeObject {
  spec: { clusterRef: string; configItemDetails?: ConfigItem[] };
  status?: { observedGeneration?: number; configurationStatus?: ConfigItemStatus[] };
}

export interface StateMachine extends KubeObject {
  spec: { template: PodTemplate };
  status?: { observedGeneration?: number; currentGeneration?: number };
}

const APPS = 'apps.kubeblocks.io/v1alpha1';
const WORKLOADS = 'workloads.kubeblocks.io/v1alpha1';

export const legacyRequests = namespaced<OpsRequest>(APPS, 'OpsRequest');
export const legacyClusters = namespaced<Cluster>(APPS, 'Cluster');
export const clusterDefinitions = clusterScoped<ClusterDefinition>(APPS, 'ClusterDefinition');
export const clusterVersions = clusterScoped<ClusterVersion>(APPS, 'ClusterVersion');
export const configurations = namespaced<Configuration>(APPS, 'Configuration');
export const stateMachines = namespaced<StateMachine>(WORKLOADS, 'ReplicatedStateMachine');
