import { policyBindings, validatingPolicies, weaknessOf } from '../../api/core/admission.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import { HOLD_NAME, HOLD_PARTS as MUTATING_PARTS } from '../../api/release-policy/wire.js';
import { GUARD } from '../../domain/ops-request/guard.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { type CheckResult, ok, type Operator, skipped, warning } from './finding.js';

interface Policy {
  name: string;
  type: 'validating' | 'mutating';
  /** The kind that needs it. Default: every kind. */
  kind?: string;
  /** What holds without it. */
  loss: string;
}

export const POLICIES: Policy[] = [
  { name: GUARD, type: 'validating', kind: 'OpsRequest', loss: 'Custom and DataScript requests are refused' },
  {
    name: 'sandglass-crr-labels-come-from-admission',
    type: 'validating',
    kind: 'ContainerRecreateRequest',
    loss: "kruise-daemon would run the hooks that a request's author has written",
  },
  {
    name: 'sandglass-crr-is-fixed-once-admitted',
    type: 'validating',
    kind: 'ContainerRecreateRequest',
    loss: 'kruise-daemon would act on later edits of a request',
  },
  {
    name: 'sandglass-no-resume-with-recreate',
    type: 'validating',
    kind: 'BatchRelease',
    loss: 'resuming a held Deployment can stop all of its old pods',
  },
  { name: 'sandglass-requested-by', type: 'validating', loss: "a request's author is not proved" },
  {
    name: 'sandglass-requested-by',
    type: 'mutating',
    loss: 'only the command line names the author of a request',
  },
  {
    name: HOLD_NAME,
    type: 'mutating',
    kind: 'ReleasePolicy',
    loss: 'a new template is held only once the operator has seen it',
  },
];

const FIXES = {
  validating: "Enable it under the chart's policies, or apply deploy/validating.yaml",
  mutating:
    "Where the cluster serves MutatingAdmissionPolicy, enable it under the chart's policies, " +
    'or apply deploy/mutating-v1.yaml (before Kubernetes 1.36, mutating-v1beta1.yaml)',
};

export function checkPolicies(kube: KubeClient, operators: Operator[]): Promise<CheckResult[]> {
  const served = operators.flatMap(({ kinds }) => kinds);
  return Promise.all(
    POLICIES.map(async (policy) => {
      const { name, type, kind, loss } = policy;
      const fault = await faultOf(kube, policy);
      if (!fault) return ok(`${name} (${type}) is present`);
      const isNeeded = served.some((each) => each.startsWith(kind ?? ''));
      return isNeeded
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
