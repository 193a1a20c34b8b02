import { isDeleting } from '../api/core/meta.js';
import { nodes, pods } from '../api/core/objects.js';
import { clusterOperators, type StaticPodMonitor, type StaticPodOperator } from '../api/static-pods/wire.js';
import { containerStatuses, isPodReady } from '../domain/core/pod.js';
import { degradedIn, imageOf } from '../domain/static-pods/assessment.js';
import { type OpenShiftTarget, staticPodMonitor } from '../domain/static-pods/kinds.js';
import { AT_ONCE, objectKey, route, type Routes } from './routes.js';

const ANY_NODE = 'nodes';

function staticPodKey(namespace: string | undefined, name: string): string {
  return objectKey('StaticPod', namespace, name);
}

/** One that someone has removed is put back. Its content is left out, since that is our own echo. */
function hasCondition({ status }: StaticPodMonitor | StaticPodOperator): boolean {
  return degradedIn(status?.conditions) !== undefined;
}

const mirrorPods = route(pods, AT_ONCE, (pod) => {
  const { namespace, name } = pod.metadata;
  const suffix = `-${pod.spec.nodeName ?? ''}`;
  if (!name.endsWith(suffix)) return undefined;
  return {
    keys: [staticPodKey(namespace, name.slice(0, -suffix.length))],
    fields: [
      imageOf(pod),
      isPodReady(pod),
      pod.status?.phase,
      pod.status?.reason,
      containerStatuses(pod).map(({ ready, state }) => [ready, state]),
    ],
  };
});

export const staticPodMonitorRoutes: Routes<StaticPodMonitor> = {
  kind: staticPodMonitor,
  project: (monitor) => ({
    keys: [staticPodKey(monitor.spec.namespace, monitor.spec.staticPodName), ANY_NODE],
    fields: [monitor.metadata.generation, isDeleting(monitor), hasCondition(monitor)],
  }),
  related: [
    mirrorPods,
    route(nodes, { rateLimited: true }, ({ metadata, status }) => ({
      keys: [ANY_NODE],
      fields: [metadata.labels, status?.conditions?.find(({ type }) => type === 'Ready')?.status],
    })),
  ],
};

export function openShiftRoutes({
  kind,
  namespace,
  staticPodName,
  operand,
}: OpenShiftTarget): Routes<StaticPodOperator> {
  const operatorKey = objectKey(clusterOperators.kind, undefined, operand);
  return {
    kind,
    project: (target) => ({
      keys: [staticPodKey(namespace, staticPodName), operatorKey],
      fields: [
        target.spec?.managementState,
        isDeleting(target),
        hasCondition(target),
        target.status?.nodeStatuses?.map(({ nodeName }) => nodeName),
      ],
    }),
    related: [
      mirrorPods,
      // Only its coming and going: answering another writer's versions at once would be a fight.
      route(clusterOperators, AT_ONCE, ({ metadata }) =>
        metadata.name === operand ? { keys: [operatorKey], fields: true } : undefined,
      ),
    ],
  };
}
