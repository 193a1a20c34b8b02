import { batchReleases } from '../api/batch-release/wire.js';
import { containerRecreateRequests } from '../api/container-recreate/wire.js';
import { isDeleting, type KubeObject } from '../api/core/meta.js';
import { SECOND } from '../api/core/time.js';
import { RESTART_LABEL, type WorkloadRestart, workloadRestarts } from '../api/workload-restart/wire.js';
import { WATCHED_TYPES } from '../api/workloads.js';
import { batchRelease, isCompleted } from '../domain/batch-release/lifecycle.js';
import { currentCondition } from '../domain/conditions.js';
import { isFinished, occupiesPod } from '../domain/container-recreate/lifecycle.js';
import { disruptionBudgets } from '../domain/core/disruption-budget.js';
import { containerStatuses, isPodLive, isPodReady, podTrouble } from '../domain/core/pod.js';
import { valueAt } from '../domain/core/writers.js';
import { isUnderWay, resultOf, workloadRestart } from '../domain/workload-restart/lifecycle.js';
import { motionOf } from '../domain/workload-restart/releases.js';
import { claimantOf } from '../domain/workloads/claim.js';
import { checkKeys, checkRoute } from './metric-check.js';
import { AT_ONCE, objectKey, podRoute, route, type Routes, targetKey } from './routes.js';

/** Each step reads every pod, so a large workload's changes are gathered for longer. */
const SETTLE_MS_PER_POD = 5;
const LONGEST_SETTLE_MS = 5 * SECOND;

const stuckKey = ({ metadata }: KubeObject): string => `stuck in ${metadata.namespace ?? ''}`;

export const workloadRestartRoutes: Routes<WorkloadRestart> = {
  kind: workloadRestart,

  project: (restart) => {
    const { metadata, spec, status } = restart;
    const reason = currentCondition(restart)?.reason ?? '';
    // Budgets and others' requests matter only while it is stuck, and becoming so is then a change in itself.
    const isStuck = ['DisruptionBudget', 'PodsUnavailable', 'WaitingForRestart'].includes(reason);
    const keys = [
      metadata.uid,
      targetKey(workloadRestart, restart),
      ...checkKeys(metadata.namespace, spec.checks),
      ...(isStuck ? [stuckKey(restart)] : []),
    ];
    return {
      keys: resultOf(restart).stage === 'Over' ? [] : keys,
      fields: [metadata.generation, isDeleting(restart), isStuck],
      settleMs: Math.min((status?.total ?? 0) * SETTLE_MS_PER_POD, LONGEST_SETTLE_MS),
    };
  },

  related: [
    ...WATCHED_TYPES.map(({ resource }) =>
      route(resource, AT_ONCE, (workload) => ({
        keys: [objectKey(resource.kind, workload.metadata.namespace, workload.metadata.name)],
        fields: [
          workload.metadata.generation,
          claimantOf(workload)?.uid,
          valueAt(workload, 'status.desiredNumberScheduled'),
          // A Deployment counts a rollback's last stray after the pod has gone.
          valueAt(workload, 'status.replicas'),
        ],
      })),
    ),
    // A request ends within milliseconds of its pod turning ready.
    podRoute({ settleMs: 100 }, (pod) => {
      const started = containerStatuses(pod).filter(({ containerID }) => containerID).length;
      // A crash may never show in its readiness.
      const restarts = containerStatuses(pod).map(({ restartCount }) => restartCount);
      return [isPodLive(pod), isPodReady(pod), started, restarts, podTrouble(pod)];
    }),
    route(containerRecreateRequests, AT_ONCE, (request) => {
      const owner = request.metadata.labels?.[RESTART_LABEL];
      return owner === undefined
        ? undefined
        : { keys: [owner], fields: [isFinished(request), isDeleting(request)] };
    }),
    route(containerRecreateRequests, AT_ONCE, (request) =>
      occupiesPod(request) ? { keys: [stuckKey(request)], fields: {} } : undefined,
    ),
    route(disruptionBudgets, AT_ONCE, (budget) => {
      const { observedGeneration, disruptionsAllowed, desiredHealthy } = budget.status ?? {};
      return {
        keys: [stuckKey(budget)],
        fields: [observedGeneration, disruptionsAllowed, desiredHealthy],
      };
    }),
    route(batchReleases, AT_ONCE, (release) =>
      isCompleted(release)
        ? undefined
        : { keys: [targetKey(batchRelease, release)], fields: motionOf(release) },
    ),
    route(workloadRestarts, AT_ONCE, (restart) =>
      isUnderWay(restart) && !restart.spec.paused
        ? { keys: [stuckKey(restart)], fields: [restart.status?.phase, restart.status?.disruptionBudgets] }
        : undefined,
    ),
    checkRoute,
  ],
};
