import type { ApiResource } from '../../api/core/meta.js';
import type { DryRun } from '../../domain/runbook/problems.js';
import type { KubeClient } from '../../kube/client.js';
import { classify, hasReason, messageOf } from '../../kube/errors.js';

/** Only what the schema refuses counts: a webhook or a quota may say otherwise when the step's turn has come. */
export function dryRunIn(
  kube: KubeClient,
  namespace: string | undefined,
  onUnchecked?: (resource: ApiResource, error: unknown) => void,
): DryRun {
  return async ({ resource, spec, annotations }) => {
    const manifest = { metadata: { namespace, generateName: 'step-', annotations }, spec };
    try {
      await kube.create(resource, manifest, { dryRun: 'All', fieldValidation: 'Strict' });
    } catch (error) {
      if (classify(error) !== 'lasting') throw error;
      if (hasReason(error, 'ResourceAbsent'))
        return `the cluster has no ${resource.kind} of ${resource.apiVersion}`;
      // The name is a new one each time.
      if (hasReason(error, 'Invalid', 'BadRequest'))
        return messageOf(error).replace(/^.*?(?:is invalid|decoding error): /, '');
      onUnchecked?.(resource, error);
    }
    return undefined;
  };
}
