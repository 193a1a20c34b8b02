import { clusterScoped, type KubeObject, namespaced } from '../core/meta.js';
import type { Pod, Service } from '../core/objects.js';
import type { Quantity } from '../core/quantity.js';
import type { Condition, InstanceTemplate, LastConfiguration, Resources } from './wire.js';

// The fields that we use of KubeBlocks 1.0's other kinds.

export interface ClaimTemplate {
  name: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  spec?: {
    accessModes?: string[];
    resources?: { requests?: { storage?: Quantity } };
    storageClassName?: string;
    volumeMode?: string;
  };
}

export type Scheduling = Pick<
  Pod['spec'],
  'affinity' | 'nodeName' | 'nodeSelector' | 'schedulerName' | 'tolerations' | 'topologySpreadConstraints'
>;

export interface ComponentSpec {
  name?: string;
  componentDef?: string;
  serviceVersion?: string;
  replicas?: number;
  stop?: boolean;
  disableExporter?: boolean;
  annotations?: Record<string, string>;
  resources?: Resources;
  instances?: InstanceTemplate[];
  offlineInstances?: string[];
  volumeClaimTemplates?: ClaimTemplate[];
  services?: { name: string; serviceType?: string; annotations?: Record<string, string> }[];
  schedulingPolicy?: Scheduling;
  serviceAccountName?: string;
  // Legacy only.
  componentDefRef?: string;
  classDefRef?: LastConfiguration['classDefRef'];
  tolerations?: Scheduling['tolerations'];
}

export interface Sharding {
  name: string;
  shardingDef?: string;
  shards: number;
  template: ComponentSpec;
}

export type ServicePort = NonNullable<Service['spec']['ports']>[number];

export interface ClusterService {
  name: string;
  serviceName?: string;
  componentSelector?: string;
  roleSelector?: string;
  annotations?: Record<string, string>;
  spec?: Service['spec'];
}

export interface ComponentStatus {
  phase?: string;
  observedGeneration?: number;
  upToDate?: boolean;
  message?: Record<string, string>;
}

export interface Cluster extends KubeObject {
  spec: {
    clusterDef?: string;
    componentSpecs?: ComponentSpec[];
    shardings?: Sharding[];
    services?: ClusterService[];
    schedulingPolicy?: Scheduling;
    // Legacy only.
    clusterDefinitionRef?: string;
    clusterVersionRef?: string;
    tolerations?: Scheduling['tolerations'];
  };
  status?: {
    phase?: string;
    observedGeneration?: number;
    components?: Record<string, ComponentStatus>;
    shardings?: Record<string, ComponentStatus>;
    conditions?: Condition[];
  };
}

export interface Component extends KubeObject {
  spec: { compDef?: string; serviceVersion?: string; serviceAccountName?: string };
  status?: { phase?: string; observedGeneration?: number; conditions?: Condition[] };
}

export interface InstanceSet extends KubeObject {
  spec: {
    replicas?: number;
    minReadySeconds?: number;
    instanceUpdateStrategy?: { type?: string; rollingUpdate?: { replicas?: number | string } };
    podUpdatePolicy?: string;
    podUpgradePolicy?: string;
  };
  status?: { replicas?: number; readyReplicas?: number; conditions?: Condition[] };
}

interface PodSelection {
  targetPodSelector?: string;
  matchingKey?: string;
}

export interface ComponentDefinition extends KubeObject {
  spec: {
    serviceVersion?: string;
    minReadySeconds?: number;
    runtime: { containers: { name: string; image?: string }[]; initContainers?: { name: string }[] };
    exporter?: { containerName?: string };
    replicasLimit?: { minReplicas: number; maxReplicas: number };
    roles?: { name: string; updatePriority?: number }[];
    services?: { name: string; serviceName?: string; spec?: ClusterService['spec'] }[];
    lifecycleActions?: { switchover?: PodSelection & { exec?: PodSelection; preCondition?: string } };
  };
}

export interface ComponentVersion extends KubeObject {
  spec: {
    compatibilityRules: { compDefs: string[]; releases: string[] }[];
    releases: { name: string; serviceVersion: string; images: Record<string, string> }[];
  };
}

export interface ShardingDefinition extends KubeObject {
  spec: { shardsLimit?: { minShards: number; maxShards: number } };
}

export interface BackupPolicy extends KubeObject {
  spec: { backupMethods?: { name: string; snapshotVolumes?: boolean }[] };
  status?: { phase?: string };
}

export interface Backup extends KubeObject {
  spec: { backupPolicyName: string; backupMethod: string };
  status?: {
    phase?: string;
    failureReason?: string;
    timeRange?: { start?: string; end?: string };
    backupMethod?: {
      actionSetName?: string;
      snapshotVolumes?: boolean;
      targetVolumes?: { volumes?: string[]; volumeMounts?: { name: string }[] };
    };
    target?: BackupTarget;
    targets?: BackupTarget[];
    actions?: { phase?: string; objectRef?: { kind?: string; name?: string } }[];
  };
}

export interface BackupTarget {
  name?: string;
  connectionCredential?: object;
  podSelector?: { strategy?: string };
  selectedTargetPods?: string[];
}

export interface ActionSet extends KubeObject {
  spec: { backupType?: string; restore?: { prepareData?: object; postReady?: object[] } };
}

export interface Restore extends KubeObject {
  spec: object;
  status?: {
    phase?: string;
    completionTimestamp?: string;
    conditions?: { status: string; reason: string; message: string }[];
    actions?: Record<string, { objectKey: string; status?: string; message?: string }[]>;
  };
}

export interface Parameter extends KubeObject {
  spec: { clusterName?: string; componentParameters: { componentName: string; parameters?: object }[] };
  status?: { phase?: string; message?: string };
}

const APPS = 'apps.kubeblocks.io/v1';
const PROTECTION = 'dataprotection.kubeblocks.io/v1alpha1';

export const clusters = namespaced<Cluster>(APPS, 'Cluster');
export const components = namespaced<Component>(APPS, 'Component');
export const componentDefinitions = clusterScoped<ComponentDefinition>(APPS, 'ComponentDefinition');
export const componentVersions = clusterScoped<ComponentVersion>(APPS, 'ComponentVersion');
export const shardingDefinitions = clusterScoped<ShardingDefinition>(APPS, 'ShardingDefinition');
export const instanceSets = namespaced<InstanceSet>('workloads.kubeblocks.io/v1', 'InstanceSet');
export const backupPolicies = namespaced<BackupPolicy>(PROTECTION, 'BackupPolicy', 'backuppolicies');
export const backups = namespaced<Backup>(PROTECTION, 'Backup');
export const restores = namespaced<Restore>(PROTECTION, 'Restore');
export const parameters = namespaced<Parameter>('parameters.kubeblocks.io/v1alpha1', 'Parameter');
export const actionSets = clusterScoped<ActionSet>(PROTECTION, 'ActionSet');
