import type { ApiResource, KubeObject, ObjectMeta } from '../../api/core/meta.js';
import { type Pod, pods, type Service, services } from '../../api/core/objects.js';
import { type VolumeClaim, volumeClaims } from '../../api/core/storage.js';
import type * as kinds from '../../api/ops-request/kubeblocks.js';
import type { KubeClient } from '../../kube/client.js';
import type { Behaviour } from './behaviour.js';
import { Store } from './store.js';
import * as wire from './wire.js';

export interface Stores {
  clusters: Store<kinds.Cluster>;
  components: Store<kinds.Component>;
  instanceSets: Store<kinds.InstanceSet>;
  definitions: Store<kinds.ComponentDefinition>;
  versions: Store<kinds.ComponentVersion>;
  policies: Store<kinds.BackupPolicy>;
  backups: Store<kinds.Backup>;
  restores: Store<kinds.Restore>;
  parameters: Store<kinds.Parameter>;
  pods: Store<Pod>;
  claims: Store<VolumeClaim>;
  services: Store<Service>;
}

/** An annotation that a simulated node obeys. */
export type PodFault = 'unready' | 'crash';

/** All that the stand-in knows. */
export interface World {
  kube: KubeClient;
  stores: Stores;
  /** By `<namespace>/<pod>`. */
  faults: Map<string, PodFault>;
  /** The name of the leading pod, by the UID of its Component, once a switchover has moved it. */
  leaders: Map<string, string>;
  agentPort: number;
  /** On a real node only: the folder that holds each volume's files. */
  volumeDirectory?: string;
}

/** One pass over one Cluster. */
export interface Step extends World {
  cluster: kinds.Cluster;
  behaviour: Behaviour;
  /** Whether that time has come. If not, there will be another step when it does. */
  reached: (time: number) => boolean;
  /** Whether this long has passed since the first step that asked about `key`. */
  elapsed: (key: string, ms: number) => boolean;
}

export function createStores(
  kube: KubeClient,
  onChange: (object: KubeObject, kind: ApiResource) => void,
): Stores {
  const store = <T extends KubeObject>(resource: ApiResource<T>): Store<T> =>
    new Store(kube, resource, (object) => onChange(object, resource));
  return {
    clusters: store(wire.clusters),
    components: store(wire.components),
    instanceSets: store(wire.instanceSets),
    definitions: store(wire.componentDefinitions),
    versions: store(wire.componentVersions),
    policies: store(wire.backupPolicies),
    backups: store(wire.backups),
    restores: store(wire.restores),
    parameters: store(wire.parameters),
    pods: store(pods),
    claims: store(volumeClaims),
    services: store(services),
  };
}

/** For an object that goes when the Cluster does. */
export function metadataOf(
  { metadata: { namespace, name: cluster, uid } }: kinds.Cluster,
  name: string,
  labels: Record<string, string> = {},
): Partial<ObjectMeta> {
  const { apiVersion, kind } = wire.clusters;
  return {
    namespace,
    name,
    labels: { [wire.Label.managedBy]: 'kubeblocks', [wire.Label.cluster]: cluster, ...labels },
    ownerReferences: [{ apiVersion, kind, name: cluster, uid, controller: true }],
  };
}
