import { isDeleting } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import { type RequestKind, type StepResult, type Summary, UNSEEN } from '../../api/request.js';
import { readMemory } from '../../api/static-pods/record.js';
import {
  type Condition,
  RECORD,
  type StaticPodMonitor,
  staticPodMonitors,
  type StaticPodOperator,
  staticPodOperators,
} from '../../api/static-pods/wire.js';
import { degradedIn } from './assessment.js';
import { standingOf } from './standing.js';

/** What each pass returns. */
export interface StaticPodResult extends StepResult {
  stage: 'Watching' | 'Unmanaged' | 'Gone';
  /** The end of the next allowance or grace period. */
  until?: number;
}

export interface OpenShiftTarget {
  kind: RequestKind<StaticPodOperator>;
  namespace: string;
  staticPodName: string;
  /** Also the name of its ClusterOperator. */
  operand: string;
}

const common = {
  workflowType: 'staticPodState',
  annotations: [RECORD],
  isLongLived: true,
  summarise,
  isDegraded: ({ status }: StaticPodMonitor | StaticPodOperator) =>
    degradedIn(status?.conditions)?.status === 'True',
};

export const staticPodMonitor: RequestKind<StaticPodMonitor> = {
  ...common,
  resource: staticPodMonitors,
  hasWork: (monitor) => !isDeleting(monitor),
  targetOf: ({ spec }) => `StaticPod/${spec.staticPodName}`,
  standingOf: (monitor) => standingOf(summarise(monitor)),
  homeOf: ({ spec }) => spec.namespace,
};

export const OPENSHIFT_TARGETS = [
  target('KubeAPIServer', 'kube-apiserver'),
  target('KubeControllerManager', 'kube-controller-manager'),
  target('KubeScheduler', 'kube-scheduler', 'openshift-kube-scheduler'),
  target('Etcd', 'etcd'),
];

function target(kind: string, operand: string, staticPodName = operand): OpenShiftTarget {
  const namespace = `openshift-${operand}`;
  const resource = staticPodOperators(kind);
  const hasWork = (object: StaticPodOperator): boolean =>
    object.metadata.name === 'cluster' && !isDeleting(object);
  return {
    kind: {
      ...common,
      resource,
      hasWork,
      targetOf: () => `StaticPod/${staticPodName}`,
      standingOf: (object) => standingOf(summarise(object), `kubectl get pods -n ${namespace} -o wide`),
      homeOf: () => namespace,
    },
    namespace,
    staticPodName,
    operand,
  };
}

function summarise(object: StaticPodMonitor | StaticPodOperator): Summary {
  const nodes = object.status && 'nodes' in object.status ? object.status.nodes : undefined;
  const { phase, message } = phaseOf(object.status?.conditions, nodes ?? rememberedNodes(object));
  return {
    title: 'Watch static pods',
    phase: isManaged(object) ? phase : 'Unmanaged',
    progress: nodes && { done: nodes.filter(({ ready }) => ready).length, total: nodes.length },
    message: object.status ? message?.replaceAll('\n', '; ') : UNSEEN,
  };
}

/** `Healthy` takes a ready pod on every node. What is neither that nor failing is `Pending`. */
export function phaseOf(
  conditions: Condition[] | undefined,
  nodes: { name: string; ready: boolean }[],
): { phase: string; message?: string } {
  const { status = 'Unknown', message } = degradedIn(conditions) ?? {};
  if (status !== 'False') return { phase: status === 'True' ? 'Degraded' : 'Unknown', message };
  if (message) return { phase: 'Pending', message };
  if (nodes.length === 0) return { phase: 'Pending', message: 'There is no node to watch' };
  const awaited = nodes.filter(({ ready }) => !ready).map(({ name }) => name);
  return awaited.length > 0
    ? { phase: 'Pending', message: `Waiting for a ready pod on ${someOf(awaited)}` }
    : { phase: 'Healthy' };
}

/** OpenShift's status has no place for the pods, so only our record tells of those that are missing. */
function rememberedNodes(object: StaticPodMonitor | StaticPodOperator): { name: string; ready: boolean }[] {
  const { missingSince = {} } = readMemory(object);
  const listed = object.status && 'nodeStatuses' in object.status ? object.status.nodeStatuses : undefined;
  return (listed ?? []).map(({ nodeName }) => ({
    name: nodeName,
    ready: !Object.hasOwn(missingSince, nodeName),
  }));
}

export function isManaged({ spec }: StaticPodMonitor | StaticPodOperator): boolean {
  return !/^(unmanaged|removed)$/i.test(spec?.managementState?.trim() ?? '');
}

/** Its tag, or else its digest. */
export function versionOf(image: string): string {
  const [, name = '', digest] = /^([^@]*)(?:@(.+))?/.exec(image) ?? [];
  return /:([^:/]+)$/.exec(name)?.[1] ?? digest ?? 'latest';
}
