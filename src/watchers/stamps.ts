import { policyBindings, TAKES_EFFECT_MS } from '../api/core/admission.js';
import { SECOND } from '../api/core/time.js';
import type { KubeClient } from '../kube/client.js';
import { ignoring } from '../kube/errors.js';

const POLICY = 'sandglass-requested-by';

/** Anyone can write a name on a request. It is proved only if our admission policy was there when the request came. */
export function stampChecker(kube: KubeClient): (createdAt: string) => Promise<boolean> {
  let known = { at: -Infinity, since: Infinity };
  return async (createdAt) => {
    // What was read before the request came says nothing of it: the policy may have gone since.
    if (known.at < Date.parse(createdAt) + SECOND) {
      const at = kube.now();
      const binding = await ignoring(
        kube.find(policyBindings, { name: POLICY }),
        'Forbidden',
        'ResourceAbsent',
      );
      known = {
        at,
        since: binding?.spec?.validationActions?.includes('Deny')
          ? Date.parse(binding.metadata.creationTimestamp)
          : Infinity,
      };
    }
    return Date.parse(createdAt) >= known.since + TAKES_EFFECT_MS;
  };
}
