import type { V1ResourceAttributes } from '@kubernetes/client-node';
import type { WireWith } from '../../api/core/meta.js';
import { COMMON_RIGHTS, NOTIFICATION_RIGHTS, type Rule } from '../../kinds/access.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import type { KubeClient } from '../../kube/client.js';
import { type CheckResult, failed, ok, type Operator, some, unchecked, warning } from './check.js';

type Need = WireWith<V1ResourceAttributes, 'verb'>;

const REVIEWS_AT_ONCE = 50;
const NO_NAMESPACES = warning(
  "the operator may not get namespaces, so a Namespace's annotation subscribes to no receiver",
  "List the receivers in the chart's notifications, or grant the operator's account get on namespaces",
);
const NO_TRAFFIC = failed(
  'the operator runs with --traffic on, and lacks rights to routes, Services or Jobs',
  "Set the chart's traffic.enabled, or apply deploy/rbac-traffic.yaml",
);

/** Asks the API server what each operator's own account may do. */
export async function checkPermissions(kube: KubeClient, operators: Operator[]): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const { name, user, kinds, namespaces, notifications, traffic } of operators) {
    if (!user) {
      results.push(unchecked(`${name} does not know its own account`));
      continue;
    }
    const served = DESCRIPTORS.filter(({ key }) => kinds.includes(key));
    const lacking = (rules: Rule[] = []): Promise<string[]> =>
      denied(
        kube,
        user,
        rules.flatMap((rule) => needsOf(rule, namespaces)),
      );
    const missing = await lacking([...COMMON_RIGHTS, ...served.flatMap(({ rights }) => rights)]);
    // The plain manifests would grant every right in every namespace.
    const advice = namespaces?.length
      ? 'Upgrade the chart, with every namespace that is served in its values'
      : 'Upgrade the chart, or apply deploy/rbac.yaml';
    results.push(
      missing.length > 0
        ? failed(`${user.username} may not: ${some(missing)}`, advice)
        : ok(`${user.username} has all that its kinds need`),
    );
    // Variants of a kind share theirs.
    const optional = new Map<CheckResult, Rule[] | undefined>();
    if (notifications?.receivers.length) optional.set(NO_NAMESPACES, NOTIFICATION_RIGHTS);
    if (traffic)
      optional.set(
        NO_TRAFFIC,
        served.flatMap(({ extraRights }) => extraRights?.traffic ?? []),
      );
    for (const { doctor, extraRights } of served)
      for (const [part, result] of Object.entries((await doctor?.())?.optionalRights ?? {}))
        optional.set(result, extraRights?.[part]);
    for (const [result, rules] of optional) if ((await lacking(rules)).length > 0) results.push(result);
  }
  return results;
}

async function denied(
  kube: KubeClient,
  { username, groups }: NonNullable<Operator['user']>,
  needs: Need[],
): Promise<string[]> {
  const review = async (need: Need): Promise<string[]> => {
    const spec = { user: username, groups, resourceAttributes: need };
    const { status } = await kube.request<{ status: { allowed: boolean } }>({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      body: { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec },
    });
    const type = [need.resource, need.subresource].filter(Boolean).join('/');
    return status.allowed ? [] : [`${need.verb} ${type}${need.namespace ? ` in ${need.namespace}` : ''}`];
  };
  const due = [...new Map(needs.map((need) => [JSON.stringify(need), need])).values()];
  const answers: string[][] = [];
  while (due.length > 0) answers.push(...(await Promise.all(due.splice(0, REVIEWS_AT_ONCE).map(review))));
  return [...new Set(answers.flat())];
}

function needsOf({ apiGroups, resources, resourceNames, verbs, scope }: Rule, served?: string[]): Need[] {
  const namespaces = (scope === 'Cluster' ? undefined : served) ?? [undefined];
  const targets = namespaces.flatMap((namespace) =>
    (resourceNames ?? [undefined]).map((name) => ({ namespace, name })),
  );
  return apiGroups.flatMap((group) =>
    resources.flatMap((path) => {
      const [resource, subresource] = path.split('/');
      return verbs.flatMap((verb) =>
        targets.map((target) => ({ group, resource, subresource, verb, ...target })),
      );
    }),
  );
}
