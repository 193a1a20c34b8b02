import type { Style } from './batch-release/wire.js';
import {
  advancedDaemonSets,
  advancedDaemonSetsV1beta1,
  advancedStatefulSets,
  cloneSets,
  daemonSets,
  deployments,
  statefulSets,
} from './core/apps.js';
import type { ApiResource } from './core/meta.js';

// The workloads that `spec.workloadRef` may name, in every kind that has one.

export interface WorkloadType {
  resource: ApiResource;
  /** The path of the field that holds it. */
  holdField: string;
  styles: readonly Style[];
}

const PARTITION = 'spec.updateStrategy.rollingUpdate.partition';

/** A reference to another version of one of these kinds gets the first entry of that kind. */
const WORKLOAD_TYPES: readonly WorkloadType[] = [
  { resource: deployments, holdField: 'spec.paused', styles: ['Partition', 'Canary', 'BlueGreen'] },
  { resource: statefulSets, holdField: PARTITION, styles: ['Partition'] },
  { resource: daemonSets, holdField: 'spec.updateStrategy.type', styles: ['Partition'] },
  { resource: cloneSets, holdField: 'spec.updateStrategy.partition', styles: ['Partition', 'BlueGreen'] },
  { resource: advancedStatefulSets, holdField: PARTITION, styles: ['Partition'] },
  { resource: advancedDaemonSets, holdField: PARTITION, styles: ['Partition'] },
  { resource: advancedDaemonSetsV1beta1, holdField: PARTITION, styles: ['Partition'] },
];

/** One version of each kind, which is enough to notice every change. */
export const WATCHED_TYPES = WORKLOAD_TYPES.filter(({ resource }) => resource !== advancedDaemonSetsV1beta1);

export const WORKLOADS = WATCHED_TYPES.map(({ resource }) => resource);

export function findWorkloadType(apiVersion: string, kind: string): WorkloadType | undefined {
  const version = apiVersion.trim().toLowerCase();
  const ofKind = WORKLOAD_TYPES.filter(
    ({ resource }) =>
      resource.kind.toLowerCase() === kind.trim().toLowerCase() &&
      groupOf(resource.apiVersion) === groupOf(version),
  );
  return ofKind.find(({ resource }) => resource.apiVersion === version) ?? ofKind[0];
}

export function groupOf(apiVersion: string): string {
  return apiVersion.split('/')[0] ?? '';
}

/** For a message that lists them. */
export function kindsOf(types: readonly WorkloadType[]): string {
  return types.map(({ resource }) => `${resource.kind} of ${groupOf(resource.apiVersion)}`).join(', ');
}
