import type { ApiResource, KubeObject } from './meta.js';
import { SECOND } from './time.js';

/** The API server takes a moment to enforce a new policy, and creation times count whole seconds. */
export const TAKES_EFFECT_MS = 2 * SECOND;

interface Selector {
  matchLabels?: Record<string, string>;
  matchExpressions?: object[];
}

export interface Binding extends KubeObject {
  spec?: {
    policyName?: string;
    validationActions?: string[];
    matchResources?: {
      namespaceSelector?: Selector;
      objectSelector?: Selector;
      resourceRules?: object[];
      excludeResourceRules?: object[];
    };
  };
}

export const validatingPolicies: ApiResource = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingAdmissionPolicy',
  plural: 'validatingadmissionpolicies',
  namespaced: false,
};

export const policyBindings: ApiResource<Binding> = {
  ...validatingPolicies,
  kind: 'ValidatingAdmissionPolicyBinding',
  plural: 'validatingadmissionpolicybindings',
};

/** Why a validating policy does not stop all that it matches, as a predicate. `undefined` if it does. */
export function weaknessOf(policy: KubeObject | undefined, binding: Binding | undefined): string | undefined {
  const { policyName, validationActions = [], matchResources = {} } = binding?.spec ?? {};
  if (!policy || policyName !== policy.metadata.name) return 'is not installed';
  if (!validationActions.includes('Deny')) return 'has a binding that does not deny';
  const { namespaceSelector, objectSelector, resourceRules = [], excludeResourceRules = [] } = matchResources;
  const limits = [namespaceSelector, objectSelector].flatMap(
    ({ matchLabels = {}, matchExpressions = [] } = {}) => [...Object.keys(matchLabels), ...matchExpressions],
  );
  const isNarrowed = [...limits, ...resourceRules, ...excludeResourceRules].length > 0;
  return isNarrowed ? 'has a binding that matches only some requests' : undefined;
}
