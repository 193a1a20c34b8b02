import { hasLostRecord, readRecord } from '../api/batch-release/record.js';
import {
  Annotation,
  type BatchRelease,
  Control,
  Label,
  ROLLOUTS_WEBHOOK,
} from '../api/batch-release/wire.js';
import { autoscalers, replicaSets } from '../api/core/apps.js';
import { controllerOf, isDeleting, type KubeObject } from '../api/core/meta.js';
import { mutatingWebhooks } from '../api/core/objects.js';
import { WATCHED_TYPES } from '../api/workloads.js';
import { isCondition } from '../domain/batch-release/condition.js';
import { checksOf } from '../domain/batch-release/controls.js';
import { batchRelease, isCompleted } from '../domain/batch-release/lifecycle.js';
import { isOwnedByRollout } from '../domain/batch-release/plan.js';
import { readState } from '../domain/batch-release/status.js';
import { claimedTarget, statedTarget } from '../domain/batch-release/target.js';
import { isPodLive, isPodReady, podTrouble } from '../domain/core/pod.js';
import { claimantOf } from '../domain/workloads/claim.js';
import { windowKeys, windowRoute } from './maintenance-window.js';
import { checkKeys, checkRoute } from './metric-check.js';
import { AT_ONCE, objectKey, podRoute, route, type Routes, type Timing } from './routes.js';
import { trafficKeys, trafficRoutes } from './traffic.js';

const READ_ANNOTATIONS = [...Object.values(Control), Annotation.rollbackInBatch, Annotation.rollingStyle];

/** One pod's change reaches its ReplicaSet and its workload within a few milliseconds, and one pass serves all. */
const ROLLING: Timing = { rateLimited: true, settleMs: 30 };

export const batchReleaseRoutes: Routes<BatchRelease> = {
  kind: batchRelease,
  hasClocks: true,

  project: (release) => {
    const { namespace, name, generation, annotations } = release.metadata;
    const record = readRecord(release);
    const target = claimedTarget(record) ?? statedTarget(release);
    const workload = isCondition(target)
      ? []
      : [objectKey(target.type.resource.kind, namespace, target.name)];
    // A canary's pods lead to the release, which owns their Deployment.
    const own = objectKey(batchRelease.resource.kind, namespace, name);
    return {
      keys: batchRelease.hasWork(release)
        ? [
            own,
            ...workload,
            ...checkKeys(namespace, checksOf(release)),
            ...trafficKeys(release),
            ...windowKeys(namespace, [annotations?.[Control.window]?.trim()]),
            ROLLOUTS_WEBHOOK,
          ]
        : [],
      isTimed: record?.clock !== undefined && !isAtRest(release),
      fields: {
        generation,
        deleting: isDeleting(release),
        managed: isOwnedByRollout(release),
        annotations: READ_ANNOTATIONS.map((key) => annotations?.[key]),
        lostRecord: hasLostRecord(release),
        completedByUpstream: isCompleted(release) && !record,
      },
    };
  },

  related: [
    ...WATCHED_TYPES.map(({ resource }) =>
      route(resource, { rateLimited: true }, (workload) => {
        const { namespace, name, labels, generation } = workload.metadata;
        const keys = [objectKey(resource.kind, namespace, labels?.[Label.canaryOf] ?? name)];
        return { keys, fields: [generation, claimantOf(workload)?.uid, countersOf(workload)] };
      }),
    ),
    route(replicaSets, ROLLING, (set) => {
      const owner = controllerOf(set);
      return (
        owner && {
          keys: [objectKey(owner.kind, set.metadata.namespace, owner.name)],
          fields: [countersOf(set), isDeleting(set), set.status?.conditions?.length],
        }
      );
    }),
    // One that a controller keeps would be fought over at the pace of two watches.
    route(autoscalers, ROLLING, (autoscaler) => {
      const { scaleTargetRef: target, metrics } = autoscaler.spec;
      const keys = [objectKey(target.kind, autoscaler.metadata.namespace, target.name)];
      return controllerOf(autoscaler) ? undefined : { keys, fields: JSON.stringify(metrics) };
    }),
    podRoute(ROLLING, (pod) =>
      // A ReplicaSet waits for no pod that is on its way out, which can be long after the batch is ready.
      isDeleting(pod) && controllerOf(pod)?.kind === replicaSets.kind
        ? undefined
        : [isPodLive(pod), isPodReady(pod), podTrouble(pod)],
    ),
    checkRoute,
    windowRoute,
    route(mutatingWebhooks, AT_ONCE, ({ metadata: { name } }) =>
      name === ROLLOUTS_WEBHOOK ? { keys: [name], fields: {} } : undefined,
    ),
  ],
  optional: ({ traffic }) => (traffic ? trafficRoutes : []),
};

function isAtRest(release: BatchRelease): boolean {
  return ['WaitingForApproval', 'WaitingForWindow', 'Paused', 'Aborted'].includes(
    readState(release).condition?.reason ?? '',
  );
}

/** The counts and revisions of a workload's status, without its conditions. */
function countersOf({ status = {} }: KubeObject & { status?: object }): string {
  return JSON.stringify(Object.entries(status).filter(([, value]) => typeof value !== 'object'));
}
