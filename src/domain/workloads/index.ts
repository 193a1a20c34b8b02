import type { Style } from '../../api/batch-release/wire.js';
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
import type { WorkloadType } from '../../api/workloads.js';
import { AdvancedDaemonSet } from './advanced-daemon-set.js';
import { BlueGreenCloneSet } from './clone-set-blue-green.js';
import { PartitionedCloneSet } from './clone-set.js';
import { NativeDaemonSet } from './daemon-set.js';
import { BlueGreenDeployment } from './deployment-blue-green.js';
import { CanaryDeployment } from './deployment-canary.js';
import { PartitionedDeployment } from './deployment-partition.js';
import { loadOwned, type Owned, type RevisionedSpec } from './revisioned.js';
import { AdvancedStatefulSet, PartitionedStatefulSet } from './stateful-set.js';
import type { Setting, Workload } from './workload.js';

interface Loader<T extends KubeObject = KubeObject> {
  load(object: T, setting: Setting, resource: ApiResource<T>): Promise<Workload>;
}

/** One for each style that `api/workloads.ts` lists. */
const LOADERS = new Map([
  loaders(deployments, {
    Partition: PartitionedDeployment,
    Canary: CanaryDeployment,
    BlueGreen: BlueGreenDeployment,
  }),
  loaders(statefulSets, { Partition: revisioned(PartitionedStatefulSet) }),
  loaders(daemonSets, { Partition: revisioned(NativeDaemonSet) }),
  loaders(cloneSets, { Partition: revisioned(PartitionedCloneSet), BlueGreen: BlueGreenCloneSet }),
  loaders(advancedStatefulSets, { Partition: revisioned(AdvancedStatefulSet) }),
  loaders(advancedDaemonSets, { Partition: revisioned(AdvancedDaemonSet) }),
  loaders(advancedDaemonSetsV1beta1, { Partition: revisioned(AdvancedDaemonSet) }),
]);

export function loadWorkload(
  { resource }: WorkloadType,
  style: Style,
  object: KubeObject,
  setting: Setting,
): Promise<Workload> {
  const styles = LOADERS.get(resource);
  const loader = styles?.[style] ?? styles?.Partition;
  if (!loader) throw new Error(`there is no loader for a ${resource.kind}`);
  return loader.load(object, setting, resource);
}

/** For a class that needs only its own pods and revisions. */
function revisioned<T extends RevisionedSpec>(
  Class: new (resource: ApiResource<T>, object: T, setting: Setting, owned: Owned) => Workload,
): Loader<T> {
  return {
    load: async (object, setting, resource) =>
      new Class(resource, object, setting, await loadOwned(object, setting)),
  };
}

function loaders<T extends KubeObject>(
  resource: ApiResource<T>,
  styles: Partial<Record<Style, Loader<T>>>,
): [ApiResource, Partial<Record<Style, Loader>>] {
  return [resource, styles];
}
