import { inForceFrom, policyBindings, validatingPolicies, weaknessOf } from '../api/core/admission.js';
import { SECOND } from '../api/core/time.js';
import type { KubeClient } from '../kube/client.js';
import { ignoring } from '../kube/errors.js';

const POLICY = { name: 'sandglass-requested-by' };

/** Anyone can write a name on a request. It is proved only if our admission policy was there when the request came. */
export function stampChecker(
  kube: Pick<KubeClient, 'find' | 'now'>,
): (createdAt: string) => Promise<boolean> {
  let known = { at: -Infinity, since: Infinity };
  return async (createdAt) => {
    // What was read before the request came says nothing of it: the policy may have gone since.
    if (known.at < Date.parse(createdAt) + SECOND) {
      const at = kube.now();
      const reading = Promise.all([kube.find(validatingPolicies, POLICY), kube.find(policyBindings, POLICY)]);
      const [policy, binding] = (await ignoring(reading, 'Forbidden', 'ResourceAbsent')) ?? [];
      known = { at, since: weaknessOf(policy, binding) ? Infinity : inForceFrom(policy, binding) };
    }
    return Date.parse(createdAt) >= known.since;
  };
}
