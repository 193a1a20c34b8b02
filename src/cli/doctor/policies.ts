import { COMMON_POLICIES } from '../../kinds/access.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import { POLICIES } from '../../kinds/roles.js';
import type { KubeClient } from '../../kube/client.js';
import { stateOf } from '../admission.js';
import { type CheckResult, ok, type Operator, POLICY_FIXES, skipped, warning } from './check.js';

/** `operators` is `undefined` for a user who may not see them. */
export function checkPolicies(kube: KubeClient, operators: Operator[] | undefined): Promise<CheckResult[]> {
  const served = DESCRIPTORS.filter(({ key }) => operators?.some(({ kinds }) => kinds.includes(key)));
  const isRouting = operators?.some(({ traffic }) => traffic) === true;
  const needed = served
    .flatMap(({ policies = [] }) => [...policies, ...COMMON_POLICIES])
    .filter(({ needsTraffic }) => isRouting || !needsTraffic);
  return Promise.all(
    POLICIES.map(async (policy) => {
      const { name, type, loss } = policy;
      const { fault } = await stateOf(kube, policy);
      if (!fault) return ok(`${name} (${type}) is present`);
      if (!operators) return skipped(`${name} (${type}) ${fault}. Where it is needed, ${loss}`);
      return needed.includes(policy)
        ? warning(`${name} (${type}) ${fault}, so ${loss}`, POLICY_FIXES[type])
        : skipped(`${name} (${type}) ${fault}, and no running operator needs it`);
    }),
  );
}
