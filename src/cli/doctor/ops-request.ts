import { deployments } from '../../api/core/apps.js';
import type { ApiResource } from '../../api/core/meta.js';
import { clusters } from '../../api/ops-request/kubeblocks.js';
import { legacyClusters } from '../../api/ops-request/legacy/kubeblocks.js';
import { Annotation } from '../../api/ops-request/wire.js';
import { failed, type KindChecks, skipped, type Stranded, warning } from './check.js';

const optionalRights = {
  tasks: skipped(
    'OpsRequests that run pods or replace data are not allowed',
    "If you need them, set the chart's kubeblocks.allowTasks",
  ),
};

export const operationChecks: KindChecks = {
  async conflictingOwners(kube) {
    const managers = await kube.list(deployments, { labels: { 'app.kubernetes.io/name': 'kubeblocks' } });
    return managers.flatMap(({ metadata, spec }) => {
      const manager = spec.template.spec?.containers.find(({ name }) => name === 'manager');
      if (spec.replicas === 0 || !manager || manager.args?.includes('--operations=false')) return [];
      return failed(
        `Deployment ${metadata.namespace ?? ''}/${metadata.name} serves OpsRequests too`,
        "Set controllers.operations.enabled=false in KubeBlocks' chart, or remove --kubeblocks",
      );
    });
  },
  optionalRights,
  stranded: (stranded) => findQueues(stranded, clusters),
};

export const legacyOperationChecks: KindChecks = {
  conflictingOwners: () =>
    Promise.resolve([
      warning(
        "we cannot see whether legacy KubeBlocks' own OpsRequest controller runs",
        'Make sure that its manager is built without it',
      ),
    ]),
  optionalRights,
  stranded: (stranded) => findQueues(stranded, legacyClusters),
};

async function findQueues({ list, add }: Stranded, resource: ApiResource): Promise<void> {
  for (const cluster of await list(resource))
    if (cluster.metadata.annotations?.[Annotation.queue]) add(resource, cluster, 'has requests in its queue');
}
