import { shortened } from '../../api/core/limits.js';
import type { KubeObject } from '../../api/core/meta.js';
import { type Node, nodes, type Pod, pods } from '../../api/core/objects.js';
import { readMemory } from '../../api/static-pods/record.js';
import type { StaticPodMonitor, StaticPodOperator } from '../../api/static-pods/wire.js';
import { quoted, warningsOf } from '../../domain/core/pod-cause.js';
import type { NodeStatus } from '../../domain/static-pods/assessment.js';
import { lacksReason } from '../../domain/static-pods/containers.js';
import {
  isManaged,
  type OpenShiftTarget,
  staticPodMonitor,
  type StaticPodResult,
} from '../../domain/static-pods/kinds.js';
import { eventsOf, type MonitorContext, transitions } from '../../domain/static-pods/steps/monitor.js';
import type { OpenShiftContext } from '../../domain/static-pods/steps/openshift.js';
import type { KubeClient } from '../../kube/client.js';
import { hasReason, KubeError, messageOf } from '../../kube/errors.js';
import type { ActivityContext } from '../engine/context.js';
import { asItIs, type Model } from '../engine/model.js';

/** Each pass reads every pod, and the status lists every node. */
const MAX_NODES = 500;
/** Each costs a list of Events, and the pods of one manifest tend to have the same trouble. */
const PODS_EXPLAINED = 5;

type SelectedNode = Pick<NodeStatus, 'node' | 'nodeDownSince' | 'nodeMessage'>;

export const monitorModel: Model<MonitorContext, StaticPodResult> = {
  ...asItIs(),
  guard: (monitor) => ifNotWatched(monitor, staticPodMonitor.hasWork(monitor)),
  async observe(monitor, _, context) {
    const { spec } = monitor;
    const selected = await selectNodes(context.kube, spec.nodeSelector);
    const found = typeof selected === 'string' ? selected : await readPods(context, spec, selected);
    return { nodes: found, isAfterOutage: await isAfterOutage(monitor, context) };
  },
  eventsOf,
  transitions,
};

export function openShiftModel(target: OpenShiftTarget): Model<OpenShiftContext, StaticPodResult> {
  return {
    ...asItIs(),
    guard: (object) => ifNotWatched(object, target.kind.hasWork(object)),
    async observe(object, _, context) {
      const listed = (object.status?.nodeStatuses ?? []).map(({ nodeName }) => ({ node: nodeName }));
      const read = (): Promise<NodeStatus[]> => readPods(context, target, listed);
      return {
        target,
        reader: context.kube,
        nodes: read,
        isAfterOutage: await isAfterOutage(object, context),
      };
    },
  };
}

function ifNotWatched(
  object: StaticPodMonitor | StaticPodOperator,
  hasWork: boolean,
): { result: StaticPodResult } | undefined {
  if (!hasWork) return { result: { stage: 'Gone' } };
  return isManaged(object) ? undefined : { result: { stage: 'Unmanaged', phase: 'Unmanaged' } };
}

/** Whether one has come since reads began to fail. */
async function isAfterOutage(object: KubeObject, context: ActivityContext<KubeObject>): Promise<boolean> {
  const { unreadableSince } = readMemory(object);
  return unreadableSince !== undefined && unreadableSince < (await context.watchingSince());
}

/** Text says why the selector cannot be used. */
async function selectNodes(
  kube: KubeClient,
  labels?: Record<string, string>,
): Promise<SelectedNode[] | string> {
  try {
    const selected = await kube.list(nodes, { labels });
    return selected.length > MAX_NODES
      ? `spec.nodeSelector selects ${selected.length} nodes, and a monitor takes ${MAX_NODES}`
      : selected.map(withReadiness);
  } catch (error) {
    if (hasReason(error, 'BadRequest')) return shortened(`spec.nodeSelector: ${messageOf(error)}`);
    throw error;
  }
}

function withReadiness({ metadata, status }: Node): SelectedNode {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready?.status === 'True') return { node: metadata.name };
  const nodeDownSince = Date.parse(ready?.lastTransitionTime ?? metadata.creationTimestamp);
  return { node: metadata.name, nodeDownSince, nodeMessage: quoted(ready?.message ?? '') };
}

async function readPods(
  { kube, now }: ActivityContext<KubeObject>,
  { namespace, staticPodName }: { namespace: string; staticPodName: string },
  selected: SelectedNode[],
): Promise<NodeStatus[]> {
  const found = await Promise.all(
    selected.map(async (node): Promise<NodeStatus> => {
      const podName = `${staticPodName}-${node.node}`;
      try {
        return { ...node, podName, pod: await kube.find(pods, { namespace, name: podName }) };
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        return { ...node, podName, error: error.message };
      }
    }),
  );
  const unexplained = found.filter(({ pod }) => pod && lacksReason(pod, now)).slice(0, PODS_EXPLAINED);
  for (const each of unexplained) each.warning = each.pod && (await latestWarning(kube, each.pod));
  return found;
}

/** A pass goes on without it, since the pod's health is known either way. */
async function latestWarning(kube: KubeClient, { metadata }: Pod): Promise<string | undefined> {
  // The kubelet's Events name the static pod, whose UID is not its mirror's.
  const uid = metadata.annotations?.['kubernetes.io/config.mirror'] ?? metadata.uid;
  try {
    const [latest] = await warningsOf(kube, { metadata: { ...metadata, uid } });
    return latest && `${latest.reason ?? ''}: ${quoted(latest.message ?? '')}`;
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    return undefined;
  }
}
