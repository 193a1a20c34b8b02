import type { Style } from '../../api/batch-release/wire.js';
import {
  advancedDaemonSets,
  advancedDaemonSetsV1beta1,
  advancedStatefulSets,
  type CloneSet,
  cloneSets,
  daemonSets,
  type Deployment,
  deployments,
  replicaSets,
  statefulSets,
} from '../../api/core/apps.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { WorkloadType } from '../../api/workloads.js';
import { AdvancedDaemonSet } from './advanced-daemon-set.js';
import { findAutoscalers, loadAutoscaling } from './autoscalers.js';
import { BlueGreenCloneSet } from './clone-set-blue-green.js';
import { PartitionedCloneSet } from './clone-set.js';
import { NativeDaemonSet } from './daemon-set.js';
import { BlueGreenDeployment } from './deployment-blue-green.js';
import { CanaryDeployment, findCanaries } from './deployment-canary.js';
import { PartitionedDeployment } from './deployment-partition.js';
import { loadOwned, type Owned, type RevisionedSpec } from './revisioned.js';
import { PartitionedStatefulSet } from './stateful-set.js';
import { listSelected, type Setting, type Workload } from './workload.js';

interface Loader<T extends KubeObject = KubeObject> {
  resource: ApiResource<T>;
  /** In any style that `api/workloads.ts` lists for the resource, and otherwise in Partition. */
  load(object: T, setting: Setting, style: Style): Promise<Workload>;
}

const LOADERS: Loader[] = [
  { resource: deployments, load: loadDeployment } satisfies Loader<Deployment>,
  { resource: cloneSets, load: loadCloneSet } satisfies Loader<CloneSet>,
  revisioned(statefulSets, PartitionedStatefulSet),
  revisioned(daemonSets, NativeDaemonSet),
  revisioned(advancedStatefulSets, PartitionedStatefulSet),
  revisioned(advancedDaemonSets, AdvancedDaemonSet),
  revisioned(advancedDaemonSetsV1beta1, AdvancedDaemonSet),
];

export function loadWorkload(
  { resource }: WorkloadType,
  style: Style,
  object: KubeObject,
  setting: Setting,
): Promise<Workload> {
  const loader = LOADERS.find((each) => each.resource === resource);
  if (!loader) throw new Error(`there is no loader for a ${resource.kind}`);
  return loader.load(object, setting, style);
}

async function loadDeployment(object: Deployment, setting: Setting, style: Style): Promise<Workload> {
  const { reader, claimant } = setting;
  const canaries = style === 'Canary' ? await findCanaries(reader, object.metadata, claimant) : [];
  const [selected, autoscaling] = await Promise.all([
    listSelected(reader, replicaSets, object),
    loadAutoscaling(object, setting, style),
  ]);
  if (style === 'Canary') return new CanaryDeployment(object, setting, selected, autoscaling, canaries);
  if (style === 'BlueGreen') return new BlueGreenDeployment(object, setting, selected, autoscaling);
  return new PartitionedDeployment(object, setting, selected, autoscaling);
}

async function loadCloneSet(object: CloneSet, setting: Setting, style: Style): Promise<Workload> {
  const [owned, autoscalers] = await Promise.all([
    loadOwned(object, setting),
    style === 'BlueGreen'
      ? findAutoscalers(setting.reader, { ...object.metadata, kind: cloneSets.kind })
      : [],
  ]);
  if (style === 'BlueGreen') return new BlueGreenCloneSet(object, setting, owned, autoscalers);
  return new PartitionedCloneSet(cloneSets, object, setting, owned);
}

/** For a class that needs only its own pods and revisions. */
function revisioned<T extends RevisionedSpec>(
  resource: ApiResource<T>,
  Class: new (resource: ApiResource<T>, object: T, setting: Setting, owned: Owned) => Workload,
): Loader<T> {
  return {
    resource,
    load: async (object, setting) => new Class(resource, object, setting, await loadOwned(object, setting)),
  };
}
