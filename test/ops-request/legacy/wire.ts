import type { V1JobSpec, V1JobStatus } from '@kubernetes/client-node';
import type { StatefulSet } from '../../../src/api/core/apps.js';
import type { ApiResource, KubeObject, Wire } from '../../../src/api/core/meta.js';
import type { Cluster, ComponentSpec } from '../../../src/api/ops-request/kubeblocks.js';
import type { Resources, Status } from '../../../src/api/ops-request/wire.js';

// Written here and not taken from the operator's code, so that a wrong name there fails a test.

interface Target {
  componentName: string;
}

export interface ExposedService {
  name: string;
  serviceType: string;
}

export interface FileChange {
  key: string;
  parameters?: { key: string; value?: string }[];
  fileContent?: string;
}

export interface ScriptSpec extends Target {
  image?: string;
  script?: string[];
  scriptFrom?: Partial<Record<'configMapRef' | 'secretRef', { name: string; key: string }[]>>;
  secret?: { name: string; usernameKey?: string; passwordKey?: string };
  selector?: { matchLabels: Record<string, string> };
}

export interface LegacySpec {
  type: string;
  clusterRef?: string;
  ttlSecondsBeforeAbort?: number;
  ttlSecondsAfterSucceed?: number;
  restart?: Target[];
  horizontalScaling?: (Target & { replicas: number })[];
  verticalScaling?: (Target & Resources & { classDefRef?: { class: string } })[];
  upgrade?: { clusterVersionRef: string };
  reconfigure?: Target & { configurations: { name: string; keys: FileChange[] }[] };
  expose?: (Target & { services: ExposedService[] })[];
  switchover?: (Target & { instanceName: string })[];
  backupSpec?: { backupName?: string; backupMethod?: string };
  scriptSpec?: ScriptSpec;
}

export interface LegacyRequest extends KubeObject {
  status?: Omit<Status, 'lastConfiguration'> & {
    lastConfiguration?: {
      clusterVersionRef?: string;
      components?: Record<string, Resources & { replicas?: number; targetResources?: { pods: string[] } }>;
    };
    reconfiguringStatus?: { configurationStatus: { name: string; status?: string }[] };
  };
}

export interface LegacyComponent extends ComponentSpec {
  componentDefRef?: string;
  classDefRef?: { class: string };
}

export interface LegacyCluster extends Cluster {
  spec: { clusterVersionRef?: string; componentSpecs?: LegacyComponent[] };
}

export interface StateMachine extends KubeObject {
  spec: Pick<StatefulSet['spec'], 'replicas' | 'selector' | 'serviceName' | 'template'>;
  status?: {
    observedGeneration?: number;
    currentGeneration?: number;
    replicas: number;
    initReplicas: number;
  };
}

export interface ConfigItem {
  name: string;
  configSpec?: object;
  configFileParams?: Record<string, { content?: string; parameters?: Record<string, string> }>;
}

export interface Configuration extends KubeObject {
  spec: { clusterRef: string; componentName: string; configItemDetails: ConfigItem[] };
  status?: { observedGeneration?: number; configurationStatus: object[] };
}

export interface Job extends KubeObject {
  spec: Wire<V1JobSpec>;
  status?: Wire<V1JobStatus>;
}

export interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
}

function resource<T extends KubeObject>(apiVersion: string, kind: string, namespaced = true): ApiResource<T> {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

const APPS = 'apps.kubeblocks.io/v1alpha1';

export const requests = resource<LegacyRequest>(APPS, 'OpsRequest');
export const clusters = resource<LegacyCluster>(APPS, 'Cluster');
export const configurations = resource<Configuration>(APPS, 'Configuration');
export const clusterDefinitions = resource(APPS, 'ClusterDefinition', false);
export const clusterVersions = resource(APPS, 'ClusterVersion', false);
export const configConstraints = resource(APPS, 'ConfigConstraint', false);
export const stateMachines = resource<StateMachine>(
  'workloads.kubeblocks.io/v1alpha1',
  'ReplicatedStateMachine',
);
export const statefulSets = resource<StatefulSet>('apps/v1', 'StatefulSet');
export const jobs = resource<Job>('batch/v1', 'Job');
export const configMaps = resource<ConfigMap>('v1', 'ConfigMap');

export const OPS_NAME = 'ops.kubeblocks.io/ops-name';
export const OPS_TYPE = 'ops.kubeblocks.io/ops-type';
export const SNAPSHOT = 'kubeblocks.io/snapshot-for-start';
