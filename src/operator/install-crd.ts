import { setTimeout as delay } from 'node:timers/promises';
import type { V1APIService } from '@kubernetes/client-node';
import { clusterScoped, type Stored } from '../api/core/meta.js';
import { type CrdManifest, customResourceDefinitions, MANAGED_BY } from '../api/crd.js';
import type { KubeClient } from '../kube/client.js';
import { ignoring, retryOnConflict } from '../kube/errors.js';

const ESTABLISH_TIMEOUT_MS = 30_000;

const apiServices = clusterScoped<Stored<V1APIService, 'spec'>>('apiregistration.k8s.io/v1', 'APIService');

/** Never replaces a CRD that someone else installed. Says what it did, once the kind can be used. */
export async function installCrd(kube: KubeClient, crd: CrdManifest): Promise<string> {
  if (await isAggregated(kube, crd)) return 'not installed, because another API server serves its group';
  const result = await retryOnConflict(async () => {
    const installed = await kube.find(customResourceDefinitions, crd.metadata);
    if (!installed) {
      await kube.create(customResourceDefinitions, crd);
      return 'created';
    }
    if (installed.metadata.labels?.[MANAGED_BY.key] !== MANAGED_BY.value) {
      return 'left alone, because Sandglass did not install it';
    }
    const { metadata } = await kube.patch(customResourceDefinitions, installed, { spec: crd.spec });
    return metadata.generation === installed.metadata.generation ? 'unchanged' : 'updated';
  });

  const giveUpAt = Date.now() + ESTABLISH_TIMEOUT_MS;
  while (Date.now() < giveUpAt) {
    const { status } = await kube.get(customResourceDefinitions, crd.metadata);
    if (status?.conditions?.some((each) => each.type === 'Established' && each.status === 'True'))
      return result;
    await delay(50);
  }
  throw new Error(`${crd.metadata.name} was ${result}, but the API server has not established it`);
}

/** As on TKEStack, where a CRD would be hidden behind the real API. */
async function isAggregated(kube: KubeClient, { spec }: CrdManifest): Promise<boolean> {
  const name = `${spec.versions[0]?.name ?? ''}.${spec.group}`;
  return (await ignoring(kube.find(apiServices, { name }), 'Forbidden'))?.spec.service !== undefined;
}
