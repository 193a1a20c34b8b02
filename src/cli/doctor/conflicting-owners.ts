import { ROLLOUTS_WEBHOOK } from '../../api/batch-release/wire.js';
import { deployments } from '../../api/core/apps.js';
import { mutatingWebhooks } from '../../api/core/objects.js';
import { imageNamespaces } from '../../api/image-namespace/wire.js';
import type { KubeClient } from '../../kube/client.js';
import { servesFinalize } from '../../kube/discovery.js';
import { ignoring } from '../../kube/errors.js';
import { type CheckResult, failed, ok, type Operator, warning } from './finding.js';

export async function checkConflictingOwners(
  kube: KubeClient,
  operators: Operator[],
): Promise<CheckResult[]> {
  const serving = (kind: string): Operator[] => operators.filter(({ kinds }) => kinds.includes(kind));
  const results = overlaps(operators);

  const defers = serving('BatchRelease').some(({ kruiseRollouts }) => kruiseRollouts === 'defer');
  if (defers && (await kube.find(mutatingWebhooks, { name: ROLLOUTS_WEBHOOK })))
    results.push(
      warning(
        'Kruise Rollouts is installed, so we leave every BatchRelease to it',
        'Remove it, or see --kruise-rollouts',
      ),
    );

  const managers =
    serving('OpsRequest').length > 0
      ? await kube.list(deployments, { labels: { 'app.kubernetes.io/name': 'kubeblocks' } })
      : [];
  for (const { metadata, spec } of managers.filter((each) => each.spec.replicas !== 0)) {
    const manager = spec.template.spec?.containers.find(({ name }) => name === 'manager');
    if (manager && !manager.args?.includes('--operations=false')) {
      const message = `Deployment ${metadata.namespace ?? ''}/${metadata.name} serves OpsRequests too`;
      results.push(
        failed(
          message,
          "Set controllers.operations.enabled=false in KubeBlocks' chart, or remove --kubeblocks",
        ),
      );
    }
  }
  if (serving('OpsRequest.legacy').length > 0)
    results.push(
      warning(
        "we cannot see whether legacy KubeBlocks' own OpsRequest controller runs",
        'Make sure that its manager is built without it',
      ),
    );
  if (serving('ImageNamespace').length > 0 && (await isTkeStack(kube)))
    results.push(
      warning(
        'TKEStack serves the ImageNamespace API, and we cannot see whether its own controller runs',
        'Stop that controller, or take ImageNamespace out of --kinds',
      ),
    );
  return results.length > 0 ? results : [ok('no other controller was found for what we serve')];
}

async function isTkeStack(kube: KubeClient): Promise<boolean> {
  return (await ignoring(servesFinalize(kube, imageNamespaces), 'ResourceAbsent')) ?? false;
}

function overlaps(operators: Operator[]): CheckResult[] {
  return operators.flatMap((one, index) =>
    operators.slice(index + 1).flatMap((other) => {
      const kinds = one.kinds.filter((kind) => other.kinds.includes(kind));
      const sharesNamespace =
        one.namespaces?.some((namespace) => other.namespaces?.includes(namespace) ?? true) ?? true;
      if (kinds.length === 0 || !sharesNamespace) return [];
      return failed(
        `${one.name} and ${other.name} both serve ${kinds.join(', ')}`,
        'Give them different --kinds or --namespaces',
      );
    }),
  );
}
