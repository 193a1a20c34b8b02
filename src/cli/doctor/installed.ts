import type { ApiResource } from '../../api/core/meta.js';
import type { KubeClient } from '../../kube/client.js';
import { servedResources } from '../../kube/discovery.js';
import { ignoring } from '../../kube/errors.js';

export async function isInstalled(kube: KubeClient, { apiVersion, plural }: ApiResource): Promise<boolean> {
  return (
    (await ignoring(servedResources(kube, apiVersion), 'ResourceAbsent'))?.some(
      ({ name }) => name === plural,
    ) ?? false
  );
}
