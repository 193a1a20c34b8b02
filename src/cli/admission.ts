import { inForceFrom, policyBindings, validatingPolicies, weaknessOf } from '../api/core/admission.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { HOLD_PARTS as MUTATING_PARTS } from '../api/release-policy/wire.js';
import type { Policy } from '../kinds/access.js';
import type { KubeClient } from '../kube/client.js';
import { ignoring } from '../kube/errors.js';

export interface PolicyState {
  /** Why it is not in force, as a predicate. */
  fault?: string;
  /** `Infinity` if it is not in force. */
  since: number;
}

/** How one of our admission policies stands on the cluster. */
export async function stateOf(
  kube: KubeClient,
  { name, type }: Pick<Policy, 'name' | 'type'>,
): Promise<PolicyState> {
  const find = <T extends KubeObject>(resource: ApiResource<T>): Promise<T | undefined> =>
    ignoring(kube.find(resource, { name }), 'ResourceAbsent');
  const standing = (parts: (KubeObject | undefined)[], weakness?: string): PolicyState => {
    const fault = parts.every(Boolean) ? weakness : 'is absent';
    return { fault, since: fault ? Infinity : inForceFrom(...parts) };
  };
  if (type === 'mutating') {
    const parts = await Promise.all(MUTATING_PARTS.map((versions) => Promise.all(versions.map(find))));
    return standing(parts.map((versions) => versions.find(Boolean)));
  }
  const [policy, binding] = await Promise.all([find(validatingPolicies), find(policyBindings)]);
  return standing([policy, binding], weaknessOf(policy, binding));
}
