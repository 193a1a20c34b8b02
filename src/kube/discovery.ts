import type { ApiResource } from '../api/core/meta.js';
import type { KubeClient } from './client.js';

/** The resources and subresources of one version of a group. It rejects with `ResourceAbsent` if that is not served. */
export async function servedResources(
  kube: KubeClient,
  apiVersion: string,
): Promise<{ name: string; kind: string }[]> {
  const list = await kube.request<{ resources?: { name: string; kind: string }[] }>({
    method: 'GET',
    path: `/apis/${apiVersion}`,
  });
  return list.resources ?? [];
}

/** No CRD has that subresource, so it tells an aggregated API server from one. */
export async function servesFinalize(
  kube: KubeClient,
  { apiVersion, plural }: ApiResource,
): Promise<boolean> {
  return (await servedResources(kube, apiVersion)).some(({ name }) => name === `${plural}/finalize`);
}
