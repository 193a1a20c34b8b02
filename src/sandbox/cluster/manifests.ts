import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import { parseAllDocuments } from 'yaml';
import type { ApiResource, KubeObject, ObjectName, Stored } from '../../api/core/meta.js';
import type { KubeClient } from '../../kube/client.js';
import { servedResources } from '../../kube/discovery.js';
import { ignoring } from '../../kube/errors.js';
import { waitFor } from '../wait-for.js';
import { awaitServiceAccount } from './accounts.js';

/** The API server compiles a CRD's schema first, and KubeBlocks' are megabytes long. */
const ESTABLISH_TIMEOUT_MS = 300_000;

interface NamedManifest {
  apiVersion: string;
  kind: string;
  metadata: ObjectName;
}

type CustomResourceDefinition = Stored<V1CustomResourceDefinition>;

/** Applies manifests in order, server-side. Each CRD and namespace is usable before the next is applied. */
export async function applyManifests(
  kube: KubeClient,
  manifests: string | object[],
  defaultNamespace = 'default',
): Promise<KubeObject[]> {
  const documents = (typeof manifests === 'string' ? parseYaml(manifests) : manifests).map(named);
  const resources = new Map<string, ApiResource>();
  const applied: KubeObject[] = [];
  for (const manifest of documents) {
    const { apiVersion, kind, metadata } = manifest;
    const type = `${kind} of ${apiVersion}`;
    const resource = resources.get(type) ?? (await discover(kube, apiVersion, kind));
    if (!resource) throw new Error(`the API server does not serve ${type}; is its CRD applied?`);
    resources.set(type, resource);

    const namespace = resource.namespaced ? (metadata.namespace ?? defaultNamespace) : undefined;
    const object = await kube.apply(
      resource,
      { ...manifest, metadata: { ...metadata, namespace } },
      'sandbox',
    );
    if (kind === 'CustomResourceDefinition') await awaitServed(kube, object as CustomResourceDefinition);
    if (kind === 'Namespace') await awaitServiceAccount(kube, metadata.name);
    applied.push(object);
  }
  return applied;
}

function parseYaml(text: string): unknown[] {
  // Version 1.1, as kubectl reads it: `0644` is octal.
  return parseAllDocuments(text, { version: '1.1' }).flatMap((document): unknown[] => {
    if (document.errors[0]) throw document.errors[0];
    const value: unknown = document.toJS();
    return value === null ? [] : [value];
  });
}

function named(document: unknown, index: number): NamedManifest {
  const { apiVersion, kind, metadata } = document as Partial<NamedManifest>;
  if (apiVersion && kind && metadata?.name) return document as NamedManifest;
  throw new Error(`manifest ${index + 1} needs apiVersion, kind and metadata.name`);
}

async function discover(
  kube: KubeClient,
  apiVersion: string,
  kind: string,
): Promise<ApiResource | undefined> {
  const served = await ignoring(servedResources(kube, apiVersion), 'ResourceAbsent');
  const found = served?.find((entry) => entry.kind === kind && !entry.name.includes('/'));
  return found && { apiVersion, kind, plural: found.name, namespaced: found.namespaced };
}

/** Discovery lists a kind only once its CRD is established. */
async function awaitServed(kube: KubeClient, { metadata, spec }: CustomResourceDefinition): Promise<void> {
  for (const { name } of spec.versions.filter(({ served }) => served)) {
    await waitFor(
      `CRD ${metadata.name} to be established`,
      () => discover(kube, `${spec.group}/${name}`, spec.names.kind),
      ESTABLISH_TIMEOUT_MS,
    );
  }
}
