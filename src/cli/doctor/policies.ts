import { policyBindings, validatingPolicies, weaknessOf } from '../../api/core/admission.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import { HOLD_PARTS as MUTATING_PARTS } from '../../api/release-policy/wire.js';
import { COMMON_POLICIES, type Policy } from '../../kinds/access.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import { POLICIES } from '../../kinds/roles.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { type CheckResult, ok, type Operator, skipped, warning } from './check.js';

const FIXES = {
  validating: "Enable it under the chart's policies, or apply deploy/validating.yaml",
  mutating:
    "Where the cluster serves MutatingAdmissionPolicy, enable it under the chart's policies, " +
    'or apply deploy/mutating-v1.yaml (before Kubernetes 1.36, mutating-v1beta1.yaml)',
};

export function checkPolicies(kube: KubeClient, operators: Operator[]): Promise<CheckResult[]> {
  const served = DESCRIPTORS.filter(({ key }) => operators.some(({ kinds }) => kinds.includes(key)));
  const needed = served.flatMap(({ policies = [] }) => [...policies, ...COMMON_POLICIES]);
  return Promise.all(
    POLICIES.map(async (policy) => {
      const { name, type, loss } = policy;
      const fault = await faultOf(kube, policy);
      if (!fault) return ok(`${name} (${type}) is present`);
      return needed.includes(policy)
        ? warning(`${name} (${type}) ${fault}, so ${loss}`, FIXES[type])
        : skipped(`${name} (${type}) ${fault}, and no running operator needs it`);
    }),
  );
}

async function faultOf(kube: KubeClient, { name, type }: Policy): Promise<string | undefined> {
  const find = <T extends KubeObject>(resource: ApiResource<T>): Promise<T | undefined> =>
    ignoring(kube.find(resource, { name }), 'ResourceAbsent');
  if (type === 'mutating') {
    const parts = await Promise.all(MUTATING_PARTS.map((versions) => Promise.all(versions.map(find))));
    return parts.every((versions) => versions.some(Boolean)) ? undefined : 'is absent';
  }
  const [policy, binding] = await Promise.all([find(validatingPolicies), find(policyBindings)]);
  return policy && binding ? weaknessOf(policy, binding) : 'is absent';
}
