import { createHash } from 'node:crypto';
import type { ContainerStatus, Pod, PodCondition } from '../../api/core/objects.js';
import { timestamp } from '../../api/core/time.js';
import type { SimulatedContainer } from './container.js';
import type { Instance } from './instance.js';
import { HOST_IP, type SimulatedPod } from './pod.js';

type PodStatus = NonNullable<Pod['status']>;
type State = NonNullable<ContainerStatus['state']>;
type ConditionState = Pick<PodCondition, 'status' | 'reason' | 'message'>;
/** Writes a real time as the node's clock shows it. */
type Stamp = (time: number) => string;

const TRUE: ConditionState = { status: 'True' };

/** The fields of a pod's status that a kubelet writes. Other writers' conditions are carried over. */
export function podStatus(pod: SimulatedPod, clockOffsetMs: number): PodStatus {
  const stamp: Stamp = (time) => timestamp(time + clockOffsetMs);
  // A kubelet lists init containers in the order of the spec, and the others by name.
  const inits = pod.inits.map((container) => containerStatus(pod, container, stamp));
  const apps = pod.apps.map((container) => containerStatus(pod, container, stamp));
  return {
    observedGeneration: pod.object.metadata.generation,
    phase: pod.phase,
    hostIP: HOST_IP,
    hostIPs: [{ ip: HOST_IP }],
    podIP: pod.ip,
    podIPs: [{ ip: pod.ip }],
    startTime: stamp(pod.startedAt),
    conditions: conditions(pod, stamp(Date.now())),
    initContainerStatuses: inits.length > 0 ? inits : undefined,
    containerStatuses: apps.sort((a, b) => a.name.localeCompare(b.name)),
  };
}

function containerStatus(pod: SimulatedPod, container: SimulatedContainer, stamp: Stamp): ContainerStatus {
  const { name, current, previous, ready, running } = container;
  const wanted = pod.specOf(container).image ?? '';
  const waiting = waitingState(pod, container, wanted);
  return {
    name,
    ready,
    started: running,
    restartCount: current?.restartCount ?? 0,
    image: current?.image ?? wanted,
    imageID: current ? `sha256:${createHash('sha256').update(current.image).digest('hex')}` : '',
    containerID: current && containerId(current),
    state: waiting ? { waiting } : stateOf(current, stamp),
    lastState: stateOf(waiting ? current : previous, stamp),
  };
}

function waitingState(pod: SimulatedPod, container: SimulatedContainer, image: string): State['waiting'] {
  switch (container.backOff) {
    case 'ImagePullBackOff':
      return { reason: container.backOff, message: `Back-off pulling image "${image}"` };
    case 'CrashLoopBackOff':
      return { reason: container.backOff, message: `back-off restarting failed container=${container.name}` };
    case undefined:
      if (container.current) return undefined;
      return { reason: pod.inits.length > 0 ? 'PodInitializing' : 'ContainerCreating' };
  }
}

function stateOf(instance: Instance | undefined, stamp: Stamp): State {
  if (!instance) return {};
  const startedAt = stamp(instance.startedAt);
  if (!instance.exit) return { running: { startedAt } };
  const { code, at } = instance.exit;
  const reason = code === 0 ? 'Completed' : 'Error';
  return {
    terminated: {
      exitCode: code,
      reason,
      startedAt,
      finishedAt: stamp(at),
      containerID: containerId(instance),
    },
  };
}

function containerId({ id }: Instance): string {
  return `containerd://${id}`;
}

function conditions(pod: SimulatedPod, now: string): PodCondition[] {
  const existing = pod.object.status?.conditions ?? [];
  const containers = containersReady(pod);
  const ours: Record<string, ConditionState> = {
    PodReadyToStartContainers: pod.ended ? { status: 'False' } : TRUE,
    Initialized: pod.initialised ? TRUE : { status: 'False', reason: 'ContainersNotInitialized' },
    Ready: containers.status === 'True' ? gatesReady(pod.object) : containers,
    ContainersReady: containers,
    PodScheduled: TRUE,
  };
  const written = Object.entries(ours).map(([type, state]) => {
    const before = existing.find((condition) => condition.type === type);
    const since = before?.status === state.status ? before.lastTransitionTime : undefined;
    return { type, ...state, lastTransitionTime: since ?? now };
  });
  return [...existing.filter(({ type }) => !(type in ours)), ...written];
}

function containersReady(pod: SimulatedPod): ConditionState {
  if (pod.ended) return { status: 'False', reason: pod.phase === 'Succeeded' ? 'PodCompleted' : 'PodFailed' };
  const unready = pod.containers.filter(({ role, ready }) => role !== 'init' && !ready);
  if (unready.length === 0) return TRUE;
  const message = `containers with unready status: [${unready.map(({ name }) => name).join(' ')}]`;
  return { status: 'False', reason: 'ContainersNotReady', message };
}

function gatesReady({ spec, status }: Pod): ConditionState {
  const closed = (spec.readinessGates ?? []).flatMap(({ conditionType: gate }) => {
    const value = status?.conditions?.find(({ type }) => type === gate)?.status;
    if (value === 'True') return [];
    return value === undefined
      ? `corresponding condition of pod readiness gate "${gate}" does not exist.`
      : `the status of pod readiness gate "${gate}" is not "True", but ${value}`;
  });
  if (closed.length === 0) return TRUE;
  return { status: 'False', reason: 'ReadinessGatesNotReady', message: closed.join(', ') };
}
