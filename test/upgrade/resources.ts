import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';

// Spelt out as a user's manifests spell them, so that no change to `src` can move them.

export interface Stored extends KubeObject {
  spec?: Record<string, unknown>;
  status?: {
    phase?: string;
    conditions?: { type: string; status: string; reason?: string; message?: string }[];
    [field: string]: unknown;
  };
}

export type Resource = ApiResource<Stored>;

function resource(apiVersion: string, kind: string, plural: string, namespaced = true): Resource {
  return { apiVersion, kind, plural, namespaced };
}

export const pods = resource('v1', 'Pod', 'pods');
export const deployments = resource('apps/v1', 'Deployment', 'deployments');
export const statefulSets = resource('apps/v1', 'StatefulSet', 'statefulsets');
export const daemonSets = resource('apps/v1', 'DaemonSet', 'daemonsets');

const OURS = 'sandglass.dev/v1alpha1';
export const recreates = resource(
  'apps.kruise.io/v1alpha1',
  'ContainerRecreateRequest',
  'containerrecreaterequests',
);
export const restarts = resource(OURS, 'WorkloadRestart', 'workloadrestarts');
export const releases = resource('rollouts.kruise.io/v1beta1', 'BatchRelease', 'batchreleases');
export const policies = resource(OURS, 'ReleasePolicy', 'releasepolicies');
export const checks = resource(OURS, 'MetricCheck', 'metricchecks');
export const monitors = resource(OURS, 'StaticPodMonitor', 'staticpodmonitors', false);
export const etcds = resource('operator.openshift.io/v1', 'Etcd', 'etcds', false);
export const imageNamespaces = resource('business.tkestack.io/v1', 'ImageNamespace', 'imagenamespaces');
export const registryNamespaces = resource(
  'registry.tkestack.io/v1',
  'Namespace',
  'registrynamespaces',
  false,
);
export const definitions = resource(
  'operations.kubeblocks.io/v1alpha1',
  'OpsDefinition',
  'opsdefinitions',
  false,
);

export const backups = resource('dataprotection.kubeblocks.io/v1alpha1', 'Backup', 'backups');

export const DIALECTS = {
  current: {
    requests: resource('operations.kubeblocks.io/v1alpha1', 'OpsRequest', 'opsrequests'),
    clusters: resource('apps.kubeblocks.io/v1', 'Cluster', 'clusters'),
    clusterField: 'clusterName',
    cluster: {},
    component: { componentDef: 'plain', serviceVersion: '1.36.0' },
  },
  legacy: {
    requests: resource('apps.kubeblocks.io/v1alpha1', 'OpsRequest', 'opsrequests'),
    clusters: resource('apps.kubeblocks.io/v1alpha1', 'Cluster', 'clusters'),
    clusterField: 'clusterRef',
    cluster: { clusterDefinitionRef: 'busybox', clusterVersionRef: 'busybox-1.36' },
    component: { componentDefRef: 'plain' },
  },
};

export type Dialect = keyof typeof DIALECTS;
