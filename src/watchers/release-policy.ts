import { readRecord } from '../api/batch-release/record.js';
import { batchReleases, Control } from '../api/batch-release/wire.js';
import { controllerOf, isDeleting, type KubeObject } from '../api/core/meta.js';
import { metricChecks } from '../api/metric-check/wire.js';
import { HELM_HOOK } from '../api/release-policy/helm.js';
import { HOLD_NAME, HOLD_PARTS, releasePolicies, type ReleasePolicy } from '../api/release-policy/wire.js';
import { WATCHED_TYPES } from '../api/workloads.js';
import { batchRelease, isCompleted } from '../domain/batch-release/lifecycle.js';
import { trafficOf } from '../domain/batch-release/traffic.js';
import { currentCondition } from '../domain/conditions.js';
import { valueAt } from '../domain/core/writers.js';
import { owningPolicyOf, releasePolicy } from '../domain/release-policy/lifecycle.js';
import { conditionDuring } from '../domain/release-policy/outcomes.js';
import { applierOf } from '../domain/release-policy/overrides.js';
import { isObserved, type WorkloadSpec } from '../domain/workloads/workload.js';
import { checkKeys } from './metric-check.js';
import { AT_ONCE, objectKey, route, type Routes, targetKey } from './routes.js';

/** What tells whether pods are split between revisions. Their readiness is the release's concern. */
const SPLIT = [
  'observedGeneration',
  'updateRevision',
  'replicas',
  'updatedReplicas',
  'currentNumberScheduled',
  'updatedNumberScheduled',
];

const workloadKey = (policy: ReleasePolicy): string => targetKey(releasePolicy, policy);
const policiesKey = (policy: ReleasePolicy): string => `policies of ${workloadKey(policy)}`;

export const releasePolicyRoutes: Routes<ReleasePolicy> = {
  kind: releasePolicy,

  project: (policy) => {
    const { uid, generation, annotations } = policy.metadata;
    // An open release watches the workload, and tells of all that matters but its marks and its appliers.
    const isIdle = policy.status?.activeRelease === undefined;
    const checks = checkKeys(policy.metadata.namespace, policy.spec.checks);
    const idleKeys = [workloadKey(policy), policiesKey(policy), HOLD_NAME, ...checks];
    return {
      keys: [uid, `label of ${workloadKey(policy)}`, ...(isIdle ? idleKeys : [])],
      fields: [
        generation,
        isDeleting(policy),
        annotations?.[Control.retry],
        annotations?.[Control.undo],
        annotations?.[HELM_HOOK],
        isIdle,
      ],
    };
  },

  related: [
    ...WATCHED_TYPES.flatMap((type) => {
      const keyOf = ({ metadata }: KubeObject): string =>
        objectKey(type.resource.kind, metadata.namespace, metadata.name);
      return [
        route(type.resource, { rateLimited: true }, (workload) => ({
          keys: [keyOf(workload)],
          fields: [
            workload.metadata.generation,
            SPLIT.map((field) => valueAt(workload, `status.${field}`)).join(),
          ],
        })),
        route(type.resource, AT_ONCE, (workload) => {
          const owningPolicy = owningPolicyOf(workload);
          if (owningPolicy === undefined) return undefined;
          const promoteNow = workload.metadata.annotations?.[Control.promoteNow];
          // The revision that it counts for may show only in the status.
          const revision = promoteNow && isObserved(workload as WorkloadSpec);
          return {
            keys: [`label of ${keyOf(workload)}`],
            fields: [owningPolicy, applierOf(workload, type), promoteNow, revision],
          };
        }),
      ];
    }),
    route(batchReleases, AT_ONCE, (release) => {
      const [owner, record] = [controllerOf(release), readRecord(release)];
      if (owner?.kind === releasePolicies.kind)
        return {
          keys: [owner.uid],
          fields: [isCompleted(release), conditionDuring(release), record && trafficOf(record)],
        };
      return isCompleted(release) ? undefined : { keys: [targetKey(batchRelease, release)], fields: {} };
    }),
    route(metricChecks, AT_ONCE, (check) => {
      const { namespace, name } = check.metadata;
      const condition = currentCondition(check);
      return {
        keys: checkKeys(namespace, [name]),
        fields: condition?.type === 'Stalled' && condition.message,
      };
    }),
    route(releasePolicies, AT_ONCE, (policy) => ({ keys: [policiesKey(policy)], fields: {} })),
    ...HOLD_PARTS.flat().map((resource) =>
      route(resource, { takesEffectMs: 2000 }, ({ metadata: { name, generation } }) =>
        name === HOLD_NAME ? { keys: [name], fields: generation } : undefined,
      ),
    ),
  ],
};
