import { type ApiResource, clusterScoped } from '../../api/core/meta.js';
import type { KubeClient } from '../../kube/client.js';
import { applyManifests } from '../cluster/manifests.js';
import * as wire from './wire.js';

export const KUBEBLOCKS_RESOURCES: ApiResource[] = [
  wire.opsRequests,
  wire.clusters,
  wire.components,
  wire.instanceSets,
  wire.componentDefinitions,
  wire.componentVersions,
  wire.shardingDefinitions,
  wire.backupPolicies,
  wire.backups,
  wire.restores,
  wire.parameters,
  wire.actionSets,
  wire.opsDefinitions,
];

const definitions = clusterScoped('apiextensions.k8s.io/v1', 'CustomResourceDefinition');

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
  const isRequest = resource === wire.opsRequests;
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
