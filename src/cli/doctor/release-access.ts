import { keyOf } from '../../api/core/meta.js';
import { ACCESS_GUARDS } from '../../api/release-policy/access.js';
import { releasePolicies, type ReleasePolicy } from '../../api/release-policy/wire.js';
import { type Policy, TEMPLATE_STAMP } from '../../kinds/access.js';
import { stateOf } from '../admission.js';
import { type CheckResult, failed, ok, POLICY_FIXES, some } from './check.js';
import type { Scope } from './scope.js';

type Need = [rule: string, Pick<Policy, 'name' | 'type'>, ReleasePolicy[]];

/** Only admission enforces a policy's `access`, so without that it is an empty promise. */
export async function checkAccess(scope: Scope): Promise<CheckResult[]> {
  const guarded = await scope.list(releasePolicies, ({ spec }) =>
    Object.values(spec.access ?? {}).includes(true),
  );
  if (guarded.length === 0) return [];
  const needs: Need[] = [
    ...Object.values(ACCESS_GUARDS).map((name): Need => ['access', { name, type: 'validating' }, guarded]),
    ['access.denyRequester', TEMPLATE_STAMP, guarded.filter(({ spec }) => spec.access?.denyRequester)],
  ];
  const namesOf = (policies: ReleasePolicy[]): string =>
    some(policies.map(({ metadata }) => keyOf(metadata)));
  const results: CheckResult[] = [];
  for (const [rule, policy, asking] of needs) {
    const { fault } = await stateOf(scope.kube, policy);
    if (fault && asking.length > 0)
      results.push(
        failed(
          `spec.${rule} of ${namesOf(asking)} is not enforced: ${policy.name} ${fault}`,
          POLICY_FIXES[policy.type],
        ),
      );
  }
  return results.length > 0 ? results : [ok(`admission enforces spec.access of ${namesOf(guarded)}`)];
}
