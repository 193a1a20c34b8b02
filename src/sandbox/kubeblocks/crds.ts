import type { ApiResource } from '../../api/core/meta.js';
import type { KubeClient } from '../../kube/client.js';
import { applyManifests } from '../cluster/manifests.js';
import {
  actionSets,
  backupPolicies,
  backups,
  clusters,
  componentDefinitions,
  components,
  componentVersions,
  instanceSets,
  opsDefinitions,
  opsRequests,
  parameters,
  restores,
  shardingDefinitions,
} from './wire.js';

export const KUBEBLOCKS_RESOURCES: ApiResource[] = [
  opsRequests,
  clusters,
  components,
  instanceSets,
  componentDefinitions,
  componentVersions,
  shardingDefinitions,
  backupPolicies,
  backups,
  restores,
  parameters,
  actionSets,
  opsDefinitions,
];

const definitions: ApiResource = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
};

const column = (name: string, jsonPath: string): object => ({ name, jsonPath, type: 'string' });
const PHASE = column('Status', '.status.phase');
const REQUEST_COLUMNS = [
  column('Type', '.spec.type'),
  column('Cluster', '.spec.clusterName'),
  PHASE,
  column('Progress', '.status.progress'),
];

/** Installs a CRD with no schema for each kind that has none yet. */
export async function installKubeBlocksCrds(kube: KubeClient): Promise<void> {
  await Promise.all(KUBEBLOCKS_RESOURCES.map((resource) => install(kube, resource)));
}

async function install(kube: KubeClient, resource: ApiResource): Promise<void> {
  const { apiVersion, kind, plural, namespaced } = resource;
  const [group = '', name] = apiVersion.split('/');
  const metadata = { name: `${plural}.${group}` };
  if (await kube.find(definitions, metadata)) return;
  const isRequest = resource === opsRequests;
  const version = {
    name,
    served: true,
    storage: true,
    subresources: { status: {} },
    additionalPrinterColumns: isRequest ? REQUEST_COLUMNS : [PHASE],
    schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
  };
  const spec = {
    group,
    scope: namespaced ? 'Namespaced' : 'Cluster',
    names: { kind, plural, shortNames: isRequest ? ['ops'] : undefined },
    versions: [version],
  };
  await applyManifests(kube, [
    { apiVersion: definitions.apiVersion, kind: definitions.kind, metadata, spec },
  ]);
}
