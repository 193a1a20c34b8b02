import { createHash } from 'node:crypto';
import {
  type ImageNamespace,
  type RegistryNamespace,
  registryNamespaces,
} from '../../api/image-namespace/wire.js';
import { isMatch, isOurs } from '../../domain/image-namespace/lifecycle.js';
import type { Registry } from '../../domain/image-namespace/steps/context.js';
import type { KubeClient } from '../../kube/client.js';
import { servedResources } from '../../kube/discovery.js';
import { ignoring } from '../../kube/errors.js';

/** Asked each time, since the API may be installed or replaced while a workflow lives. */
export async function openRegistry(kube: KubeClient, object: ImageNamespace): Promise<Registry> {
  const plurals = (await servedResources(kube, registryNamespaces.apiVersion))
    .filter(({ kind, name }) => kind === registryNamespaces.kind && !name.includes('/'))
    .map(({ name }) => name);
  const aggregated = plurals.includes(registryNamespaces.plural) ? undefined : plurals[0];
  const resource = { ...registryNamespaces, plural: aggregated ?? registryNamespaces.plural };
  const fields = { 'spec.tenantID': object.spec?.tenantID ?? '', 'spec.name': object.metadata.name };
  const name = nameFor(object);

  async function select(mayBeStale: boolean): Promise<RegistryNamespace[]> {
    // Before Kubernetes 1.32, a CRD has no fields to select by.
    const selected = await ignoring(kube.list(resource, { fields, mayBeStale }), 'BadRequest');
    return (selected ?? (await kube.list(resource, { mayBeStale }))).filter((each) => isMatch(each, object));
  }

  async function matches(): Promise<RegistryNamespace[]> {
    // To select from a CRD, the API server may read every object, which for each of a thousand adds up.
    const named = !aggregated && (await kube.find(resource, { name }));
    return named && isMatch(named, object) && isOurs(named, object) ? [named] : select(false);
  }

  return { resource, name, matches, seemsFree: async () => (await select(true)).length === 0 };
}

function nameFor({ metadata, spec }: ImageNamespace): string {
  const digest = createHash('sha256')
    .update(JSON.stringify([spec?.tenantID ?? '', metadata.name]))
    .digest('hex');
  return `rns-${digest.slice(0, 20)}`;
}
