import type { V1APIResource, V1APIResourceList } from '@kubernetes/client-node';
import type { ApiResource } from '../api/core/meta.js';
import { groupPath, type KubeClient } from './client.js';
import { ignoring } from './errors.js';

/** The resources and subresources of one version of a group. It rejects with `ResourceAbsent` if that is not served. */
export async function servedResources(kube: KubeClient, apiVersion: string): Promise<V1APIResource[]> {
  const list = await kube.request<Partial<V1APIResourceList>>({ method: 'GET', path: groupPath(apiVersion) });
  return list.resources ?? [];
}

export async function isInstalled(kube: KubeClient, { apiVersion, plural }: ApiResource): Promise<boolean> {
  const served = await ignoring(servedResources(kube, apiVersion), 'ResourceAbsent');
  return served?.some(({ name }) => name === plural) ?? false;
}

/** No CRD has that subresource, so it tells an aggregated API server from one. */
export async function servesFinalize(
  kube: KubeClient,
  { apiVersion, plural }: ApiResource,
): Promise<boolean> {
  return (await servedResources(kube, apiVersion)).some(({ name }) => name === `${plural}/finalize`);
}
