import type { StatefulSet } from '../../../../src/api/core/apps.js';
import type { ApiResource, KubeObject } from '../../../../src/api/core/meta.js';
import type { KubeClient, Manifest } from '../../../../src/kube/client.js';
import { Store } from '../../../../src/sandbox/kubeblocks/store.js';
import { createStores, type Step, type Stores } from '../../../../src/sandbox/kubeblocks/world.js';
import * as wire from '../wire.js';

export interface LegacyStores extends Stores {
  clusters: Store<wire.LegacyCluster>;
  machines: Store<wire.StateMachine>;
  statefulSets: Store<StatefulSet>;
  configurations: Store<wire.Configuration>;
  configMaps: Store<wire.ConfigMap>;
}

/** A step of the current stand-in too, whose claims and Backups serve here unchanged. */
export interface LegacyStep extends Step {
  stores: LegacyStores;
  cluster: wire.LegacyCluster;
}

/** `metadataOf` names the owner in the current API, where the garbage collector would not find it. */
class LegacyStore<T extends KubeObject> extends Store<T> {
  override create(manifest: Manifest<T>): Promise<T> {
    for (const owner of manifest.metadata.ownerReferences ?? []) owner.apiVersion = wire.clusters.apiVersion;
    return super.create(manifest);
  }
}

/** Only those in `watched` are of kinds that exist here. */
export function createLegacyStores(
  kube: KubeClient,
  onChange: (object: KubeObject, kind: ApiResource) => void,
): { stores: LegacyStores; watched: Store<KubeObject>[] } {
  const current = createStores(kube, onChange);
  const store = <T extends KubeObject>(resource: ApiResource<T>): Store<T> =>
    new LegacyStore(kube, resource, (object) => onChange(object, resource));
  const own = {
    clusters: store(wire.clusters),
    machines: store(wire.stateMachines),
    statefulSets: store(wire.statefulSets),
    configurations: store(wire.configurations),
    configMaps: store(wire.configMaps),
    pods: store(current.pods.resource),
    claims: store(current.claims.resource),
    services: store(current.services.resource),
    policies: store(current.policies.resource),
    backups: store(current.backups.resource),
  };
  return { stores: { ...current, ...own }, watched: Object.values(own) as Store<KubeObject>[] };
}
