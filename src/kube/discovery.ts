import type { V1APIResource, V1APIResourceList } from '@kubernetes/client-node';
import type { ApiResource } from '../api/core/meta.js';
import { groupPath, type KubeClient } from './client.js';

/** The resources and subresources of one version of a group. It rejects with `ResourceAbsent` if that is not served. */
export async function servedResources(kube: KubeClient, apiVersion: string): Promise<V1APIResource[]> {
  const list = await kube.request<Partial<V1APIResourceList>>({ method: 'GET', path: groupPath(apiVersion) });
  return list.resources ?? [];
}

/** No CRD has that subresource, so it tells an aggregated API server from one. */
export async function servesFinalize(
  kube: KubeClient,
  { apiVersion, plural }: ApiResource,
): Promise<boolean> {
  return (await servedResources(kube, apiVersion)).some(({ name }) => name === `${plural}/finalize`);
}
