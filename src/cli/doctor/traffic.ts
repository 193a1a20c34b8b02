import { RELEASE_UID_LABEL } from '../../api/batch-release/traffic.js';
import { batchReleases, Control } from '../../api/batch-release/wire.js';
import { type ApiResource, keyOf, type KubeObject } from '../../api/core/meta.js';
import { services } from '../../api/core/objects.js';
import { gatewayRoutes } from '../../api/gateway.js';
import { releasePolicies } from '../../api/release-policy/wire.js';
import { isCompleted } from '../../domain/batch-release/lifecycle.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import { type CheckResult, failed, ok, type Operator, some, type Stranded, unchecked } from './check.js';
import type { Scope } from './scope.js';

/** `operators` is `undefined` for a user who may not see them. */
export async function checkTraffic(scope: Scope, operators: Operator[] | undefined): Promise<CheckResult[]> {
  const policies = await scope.list(releasePolicies, ({ spec }) => spec.traffic !== undefined);
  const releases = await scope.list(
    batchReleases,
    (release) => Boolean(release.metadata.annotations?.[Control.traffic]) && !isCompleted(release),
  );
  const namesOf = (matters: (object: KubeObject) => boolean): string =>
    some([
      ...policies.filter(matters).map(({ metadata }) => `policy ${keyOf(metadata)}`),
      ...releases.filter(matters).map(({ metadata }) => `release ${keyOf(metadata)}`),
    ]);
  const all = namesOf(() => true);
  if (!all) return [];
  if (!operators) return [unchecked('you cannot see whether the operator routes traffic')];
  const unrouted = namesOf(
    ({ metadata: { namespace = '' } }) =>
      !operators.some(({ traffic, namespaces }) => traffic && (namespaces?.includes(namespace) ?? true)),
  );
  return [
    unrouted
      ? failed(
          `no running operator routes the traffic of ${unrouted}`,
          "Set the chart's traffic.enabled, or pass --traffic on and apply deploy/rbac-traffic.yaml",
        )
      : ok(`an operator routes the traffic of ${all}`),
  ];
}

/** `holders` are the UIDs of the releases that hold a workload. */
export async function findRoutes({ kube, list, add }: Stranded, holders: Set<string>): Promise<void> {
  const all = await kube.list(services, {
    anyOf: [{ matchExpressions: [{ key: RELEASE_UID_LABEL, operator: 'Exists' }] }],
  });
  const note = (resource: ApiResource, object: KubeObject, what: string, byHand: string): void => {
    const claimant = claimantOf(object);
    if (!claimant) return;
    add(resource, object, `${what} release ${claimant.name}`, (reference) =>
      holders.has(claimant.uid)
        ? 'Let that end, or run sandglass unstick on its workload'
        : `Let an operator with --traffic on clear it, or ${byHand} ${reference}`,
    );
  };
  for (const resource of Object.values(gatewayRoutes))
    for (const route of await list(resource))
      note(resource, route, 'is claimed by', 'name your own Service again with: kubectl edit');
  for (const service of all) note(services, service, 'belongs to', 'once no route names it: kubectl delete');
}
