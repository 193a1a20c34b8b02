import { inForceFrom, policyBindings, validatingPolicies, weaknessOf } from '../../api/core/admission.js';
import type { Reader } from '../../api/core/change.js';
import type { KubeObject } from '../../api/core/meta.js';

/** Why this admission policy has not checked the object, as a clause. Only admission knows who wrote it. */
export async function whyUnchecked(
  reader: Reader,
  name: string,
  object?: KubeObject,
): Promise<string | undefined> {
  const [policy, binding] = await Promise.all([
    reader.find(validatingPolicies, { name }),
    reader.find(policyBindings, { name }),
  ]);
  const weakness = weaknessOf(policy, binding);
  if (weakness)
    return `the admission policy ${name} ${weakness}. Set the chart's policies.runbookRights, or apply deploy/validating.yaml`;
  return object && Date.parse(object.metadata.creationTimestamp) < inForceFrom(policy, binding)
    ? `the admission policy ${name} was not yet in force when ${object.metadata.name} was created. Create it again`
    : undefined;
}
