import {
  advancedDaemonSets,
  advancedDaemonSetsV1beta1,
  advancedStatefulSets,
  cloneSets,
  daemonSets,
  deployments,
  statefulSets,
} from '../../api/core/apps.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { Style } from '../../api/batch-release/wire.js';
import { AdvancedDaemonSet } from './advanced-daemon-set.js';
import { AdvancedStatefulSet } from './advanced-stateful-set.js';
import { BlueGreenCloneSet } from './clone-set-blue-green.js';
import { PartitionedCloneSet } from './clone-set.js';
import { NativeDaemonSet } from './daemon-set.js';
import { BlueGreenDeployment } from './deployment-blue-green.js';
import { CanaryDeployment } from './deployment-canary.js';
import { PartitionedDeployment } from './deployment-partition.js';
import { PartitionedStatefulSet } from './stateful-set.js';
import type { Setting, Workload } from './workload.js';

interface Loader<T extends KubeObject = KubeObject> {
  load(object: T, setting: Setting, resource: ApiResource<T>): Promise<Workload>;
}

export interface WorkloadType {
  resource: ApiResource;
  /** The path of the field that holds it. */
  holdField: string;
  styles: Partial<Record<Style, Loader>> & { Partition: Loader };
}

const PARTITION = 'spec.updateStrategy.rollingUpdate.partition';

/** A reference to another version of one of these kinds gets the first entry of that kind. */
const WORKLOAD_TYPES: readonly WorkloadType[] = [
  type(deployments, 'spec.paused', {
    Partition: PartitionedDeployment,
    Canary: CanaryDeployment,
    BlueGreen: BlueGreenDeployment,
  }),
  type(statefulSets, PARTITION, { Partition: PartitionedStatefulSet }),
  type(daemonSets, 'spec.updateStrategy.type', { Partition: NativeDaemonSet }),
  type(cloneSets, 'spec.updateStrategy.partition', {
    Partition: PartitionedCloneSet,
    BlueGreen: BlueGreenCloneSet,
  }),
  type(advancedStatefulSets, PARTITION, { Partition: AdvancedStatefulSet }),
  type(advancedDaemonSets, PARTITION, { Partition: AdvancedDaemonSet }),
  type(advancedDaemonSetsV1beta1, PARTITION, { Partition: AdvancedDaemonSet }),
];

/** One version of each kind, which is enough to notice every change. */
export const WATCHED_TYPES = WORKLOAD_TYPES.filter(({ resource }) => resource !== advancedDaemonSetsV1beta1);

export function findWorkloadType(apiVersion: string, kind: string): WorkloadType | undefined {
  const version = apiVersion.trim().toLowerCase();
  const ofKind = WORKLOAD_TYPES.filter(
    ({ resource }) =>
      resource.kind.toLowerCase() === kind.trim().toLowerCase() &&
      groupOf(resource.apiVersion) === groupOf(version),
  );
  return ofKind.find(({ resource }) => resource.apiVersion === version) ?? ofKind[0];
}

export function loadWorkload(
  type: WorkloadType,
  style: Style,
  object: KubeObject,
  setting: Setting,
): Promise<Workload> {
  return (type.styles[style] ?? type.styles.Partition).load(object, setting, type.resource);
}

export function groupOf(apiVersion: string): string {
  return apiVersion.split('/')[0] ?? '';
}

function type<T extends KubeObject>(
  resource: ApiResource<T>,
  holdField: string,
  styles: Partial<Record<Style, Loader<T>>> & { Partition: Loader<T> },
): WorkloadType {
  return { resource, holdField, styles };
}
