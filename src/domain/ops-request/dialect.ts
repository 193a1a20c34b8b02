import { statefulSets } from '../../api/core/apps.js';
import type { ApiResource } from '../../api/core/meta.js';
import { type Cluster, clusters, components, instanceSets } from '../../api/ops-request/kubeblocks.js';
import { legacyClusters, legacyRequests, stateMachines } from '../../api/ops-request/legacy/kubeblocks.js';
import { Label, type OpsRequest, opsRequests } from '../../api/ops-request/wire.js';
import type { ConditionSpec } from './status.js';

/** All that the steps need to know of one version of KubeBlocks' API, besides its operations and its pod rules. */
export interface Dialect {
  name: 'current' | 'legacy';
  requests: ApiResource<OpsRequest>;
  clusters: ApiResource<Cluster>;
  clusterField: 'clusterName' | 'clusterRef';
  waitField: 'preConditionDeadlineSeconds' | 'ttlSecondsBeforeAbort';
  backupField: 'backup' | 'backupSpec';
  labels: { opsName: string; opsType: string };
  backupLabels: Record<string, string>;
  /** The condition of a Pending request. */
  waiting: Omit<ConditionSpec, 'message'>;
  /** Without one, no entry of the Cluster's annotation ever waits. */
  hasQueue: boolean;
  /** A request is deleted as soon as its Cluster is, since its pods may hold the Cluster's volumes. */
  goesWithCluster: boolean;
  /** What stands between a Cluster and its pods, each named `<cluster>-<component>`. */
  workloads: ApiResource[];
}

export const CURRENT: Dialect = {
  name: 'current',
  requests: opsRequests,
  clusters,
  clusterField: 'clusterName',
  waitField: 'preConditionDeadlineSeconds',
  backupField: 'backup',
  labels: { opsName: Label.opsName, opsType: Label.opsType },
  backupLabels: {},
  waiting: { type: 'WaitForProgressing', status: 'True', reason: 'WaitForProgressing' },
  hasQueue: true,
  goesWithCluster: true,
  workloads: [components, instanceSets],
};

export const LEGACY: Dialect = {
  name: 'legacy',
  requests: legacyRequests,
  clusters: legacyClusters,
  clusterField: 'clusterRef',
  waitField: 'ttlSecondsBeforeAbort',
  backupField: 'backupSpec',
  labels: { opsName: 'ops.kubeblocks.io/ops-name', opsType: 'ops.kubeblocks.io/ops-type' },
  backupLabels: { 'kubeblocks.io/backup-protection': 'Retain' },
  waiting: { type: 'Progressing', status: 'True', reason: 'OpsRequestProgressingStarted' },
  hasQueue: false,
  goesWithCluster: false,
  workloads: [stateMachines, statefulSets],
};

/** Of a request, or of its resource. */
export function dialectOf({ apiVersion }: { apiVersion?: string }): Dialect {
  return apiVersion === legacyRequests.apiVersion ? LEGACY : CURRENT;
}
