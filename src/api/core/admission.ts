import type { V1ValidatingAdmissionPolicyBinding } from '@kubernetes/client-node';
import { clusterScoped, type KubeObject, type Stored } from './meta.js';
import { SECOND } from './time.js';

/** The API server takes a moment to enforce a new policy, and creation times count whole seconds. */
export const TAKES_EFFECT_MS = 2 * SECOND;

const API_VERSION = 'admissionregistration.k8s.io/v1';

export type Binding = Stored<V1ValidatingAdmissionPolicyBinding>;

export const validatingPolicies = clusterScoped(
  API_VERSION,
  'ValidatingAdmissionPolicy',
  'validatingadmissionpolicies',
);
export const policyBindings = clusterScoped<Binding>(API_VERSION, 'ValidatingAdmissionPolicyBinding');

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

/** From when a policy and its binding have checked what is created. */
export function inForceFrom(...parts: (KubeObject | undefined)[]): number {
  const created = parts.map((part) => (part ? Date.parse(part.metadata.creationTimestamp) : Infinity));
  return Math.max(...created) + TAKES_EFFECT_MS;
}
