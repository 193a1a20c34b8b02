import type { Container, ContainerStatus, Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { containerStatuses } from '../core/pod.js';

/** One line of the condition's message. Their wording is wire format. */
export interface Finding {
  line: string;
  isFailing: boolean;
  /** It does not count before this time. */
  from?: number;
}

/** The kubelet does not run a static pod again that it has refused or that has ended, however its containers exited. */
export function endFindings(pod: Pod, graceMs: number): Finding[] {
  const { name, creationTimestamp } = pod.metadata;
  const { phase, reason = '', message = '' } = pod.status ?? {};
  if (phase === 'Failed') return [{ line: `pod/${name} has failed: ${reason}: ${message}`, isFailing: true }];
  if (phase !== 'Succeeded') return [];
  // So does one whose manifest is being replaced, for a moment. It is as good as missing.
  const ends = containerStatuses(pod).map(({ state }) => state?.terminated?.finishedAt ?? creationTimestamp);
  const from = Math.max(...[creationTimestamp, ...ends].map(Date.parse)) + graceMs;
  return [{ line: `pod/${name} has ended`, isFailing: true, from }];
}

/** Whether it has a container that waits, or is overdue, for a reason that only an Event can give. */
export function lacksReason(pod: Pod, now: number): boolean {
  return isStarting(pod) || containerFindings(pod).some(({ from = Infinity }) => from <= now);
}

export function isStarting(pod: Pod): boolean {
  return containerStatuses(pod).some(({ state }) => state?.waiting && !state.waiting.message);
}

export function containerFindings(pod: Pod): Finding[] {
  const { containerStatuses: appStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
  return [
    ...appStatuses.flatMap((status) => findingOf(pod, status) ?? []),
    // An init container is meant to end, and is never ready while it runs.
    ...initContainerStatuses
      .flatMap((status) => findingOf(pod, status) ?? [])
      .filter(({ isFailing }) => isFailing),
  ];
}

function findingOf({ metadata, spec }: Pod, { name, ready, state }: ContainerStatus): Finding | undefined {
  const subject = `pod/${metadata.name} container "${name}"`;
  const { waiting, terminated, running } = state ?? {};
  const { reason = '', message = '' } = waiting ?? terminated ?? {};
  if (waiting)
    return reason === 'PodInitializing'
      ? undefined
      : { line: `${subject} is waiting: ${reason}: ${message}`, isFailing: true };
  if (terminated)
    return { line: `${subject} is terminated: ${reason}: ${message}`, isFailing: terminated.exitCode !== 0 };
  if (ready || !running?.startedAt) return undefined;

  // By name: the kubelet sorts statuses, and not the spec.
  const container = spec.containers.find((each) => each.name === name);
  const startedAt = Date.parse(running.startedAt);
  const line = `${subject} started at ${goTime(startedAt)} is still not ready`;
  return { line, isFailing: false, from: startedAt + allowanceSeconds(container) * SECOND };
}

/** As long as its probes would let it take to start, and a little more. */
function allowanceSeconds(container: Container | undefined): number {
  const { livenessProbe, readinessProbe, startupProbe } = container ?? {};
  const patience = (probe: Container['livenessProbe']): number =>
    (probe?.initialDelaySeconds ?? 0) + (probe?.failureThreshold ?? 0) * (probe?.periodSeconds ?? 0);
  return (
    Math.max(livenessProbe ? patience(livenessProbe) : 30, patience(readinessProbe)) +
    patience(startupProbe) +
    10
  );
}

function goTime(epochMs: number): string {
  return `${new Date(epochMs).toISOString().slice(0, 19).replace('T', ' ')} +0000 UTC`;
}
