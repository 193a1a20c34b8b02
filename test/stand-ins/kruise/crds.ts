import type { ApiResource } from '../../../src/api/core/meta.js';
import type { KubeClient } from '../../../src/kube/client.js';
import { applyManifests } from '../../../src/sandbox/cluster/manifests.js';
import { cloneSets, daemonSets, GROUP, statefulSets } from './wire.js';

const SCALE = {
  specReplicasPath: '.spec.replicas',
  statusReplicasPath: '.status.replicas',
  labelSelectorPath: '.status.labelSelector',
};

const definitions: ApiResource = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
};

/** Installs a CRD with no schema for each of the three workloads that has none yet. */
export async function installWorkloadCrds(kube: KubeClient): Promise<void> {
  await Promise.all([
    install(kube, cloneSets, ['v1alpha1'], { scale: SCALE }),
    install(kube, statefulSets, ['v1alpha1', 'v1beta1'], { scale: SCALE }),
    install(kube, daemonSets, ['v1alpha1', 'v1beta1'], {}),
  ]);
}

async function install(
  kube: KubeClient,
  { kind, plural }: ApiResource,
  versions: string[],
  subresources: object,
): Promise<void> {
  const metadata = { name: `${plural}.${GROUP}` };
  if (await kube.find(definitions, metadata)) return;
  const spec = {
    group: GROUP,
    scope: 'Namespaced',
    names: { kind, plural },
    versions: versions.map((name) => ({
      name,
      served: true,
      storage: name === versions.at(-1),
      subresources: { status: {}, ...subresources },
      schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
    })),
  };
  await applyManifests(kube, [
    { apiVersion: definitions.apiVersion, kind: definitions.kind, metadata, spec },
  ]);
}
