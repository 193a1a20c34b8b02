import { clusterScoped, namespaced } from '../../api/core/meta.js';
import type * as kinds from '../../api/ops-request/kubeblocks.js';

// KubeBlocks' names, written here and not taken from the operator's code, so that a wrong one there fails a test.

export const Label = {
  managedBy: 'app.kubernetes.io/managed-by',
  cluster: 'app.kubernetes.io/instance',
  component: 'apps.kubeblocks.io/component-name',
  sharding: 'apps.kubeblocks.io/sharding-name',
  /** On claims, and not on pods. */
  instanceTemplate: 'apps.kubeblocks.io/instance-template',
  claimTemplate: 'apps.kubeblocks.io/vct-name',
  role: 'kubeblocks.io/role',
  podName: 'apps.kubeblocks.io/pod-name',
  revision: 'controller-revision-hash',
} as const;

export const Annotation = {
  generation: 'kubeblocks.io/generation',
  restart: 'kubeblocks.io/restart',
  restoreFrom: 'kubeblocks.io/restore-from-backup',
  defaultPolicy: 'dataprotection.kubeblocks.io/is-default-policy',
} as const;

export const Agent = { container: 'kbagent', port: 'http', path: '/v1.0/action' } as const;

/** By kind. */
export const TASK_PHASES = {
  Backup: { running: 'Running', done: 'Completed', failed: 'Failed' },
  Restore: { running: 'Running', done: 'Completed', failed: 'Failed' },
  Parameter: { running: 'Running', done: 'Finished', failed: 'MergeFailed' },
} as const;

const APPS = 'apps.kubeblocks.io/v1';
const WORKLOADS = 'workloads.kubeblocks.io/v1';
const PROTECTION = 'dataprotection.kubeblocks.io/v1alpha1';
const PARAMETERS = 'parameters.kubeblocks.io/v1alpha1';
const OPERATIONS = 'operations.kubeblocks.io/v1alpha1';

export const clusters = namespaced<kinds.Cluster>(APPS, 'Cluster', 'clusters');
export const components = namespaced<kinds.Component>(APPS, 'Component', 'components');
export const instanceSets = namespaced<kinds.InstanceSet>(WORKLOADS, 'InstanceSet', 'instancesets');
export const backupPolicies = namespaced<kinds.BackupPolicy>(PROTECTION, 'BackupPolicy', 'backuppolicies');
export const backups = namespaced<kinds.Backup>(PROTECTION, 'Backup', 'backups');
export const restores = namespaced<kinds.Restore>(PROTECTION, 'Restore', 'restores');
export const parameters = namespaced<kinds.Parameter>(PARAMETERS, 'Parameter', 'parameters');
export const opsRequests = namespaced(OPERATIONS, 'OpsRequest', 'opsrequests');

export const componentDefinitions = clusterScoped<kinds.ComponentDefinition>(
  APPS,
  'ComponentDefinition',
  'componentdefinitions',
);
export const componentVersions = clusterScoped<kinds.ComponentVersion>(
  APPS,
  'ComponentVersion',
  'componentversions',
);
export const shardingDefinitions = clusterScoped(APPS, 'ShardingDefinition', 'shardingdefinitions');
export const actionSets = clusterScoped<kinds.ActionSet>(PROTECTION, 'ActionSet', 'actionsets');
export const opsDefinitions = clusterScoped(OPERATIONS, 'OpsDefinition', 'opsdefinitions');
