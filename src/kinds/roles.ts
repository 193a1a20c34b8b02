import type { ApiResource } from '../api/core/meta.js';
import { groupOf } from '../api/workloads.js';
import {
  ADMISSION,
  allow,
  COMMON_POLICIES,
  type Policy,
  READ,
  type Rule,
  type UserRights,
  WRITE,
} from './access.js';
import type { Descriptor } from './descriptor.js';
import { DESCRIPTORS } from './index.js';

// What the chart's roles let people do.

export const POLICIES: Policy[] = [
  ...new Set(DESCRIPTORS.flatMap(({ policies = [] }) => policies)),
  ...COMMON_POLICIES,
];

/** For every user, so that `history` and `doctor` can tell what admission proves. No RoleBinding could grant it. */
export const PUBLIC_RIGHTS: Rule[] = (['validating', 'mutating'] as const).map((type) => ({
  ...allow('get', `${type}admissionpolicies ${type}admissionpolicybindings`, ADMISSION),
  resourceNames: POLICIES.filter((policy) => policy.type === type).map(({ name }) => name),
}));

/** Kubernetes adds `view` to `edit`, and `edit` to `admin`. Its own roles have its own kinds. */
export function userRightsOf({
  resource,
  targets = [],
  editVerbs = WRITE,
  userRights = {},
}: Descriptor): UserRights {
  if (!resource.namespaced) return {};
  const custom = targets.filter(({ apiVersion }) => apiVersion.includes('.'));
  return {
    ...userRights,
    view: [...[resource, ...custom].map((each) => on(READ, each)), ...(userRights.view ?? [])],
    edit: [...(editVerbs ? [on(editVerbs, resource)] : []), ...(userRights.edit ?? [])],
  };
}

function on(verbs: string, { plural, apiVersion }: ApiResource): Rule {
  return allow(verbs, plural, groupOf(apiVersion));
}
