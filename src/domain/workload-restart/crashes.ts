import { type Plan, readRecord } from '../../api/container-recreate/record.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
} from '../../api/container-recreate/wire.js';
import type { Reader } from '../../api/core/change.js';
import { type ContainerStatus, type Event, events, type Pod } from '../../api/core/objects.js';
import { lastSeen } from '../core/pod-cause.js';
import { findContainerStatus, longRunningContainers } from '../core/pod.js';
import { requestsOn } from './requests.js';

// A pod can be ready, and count as back, some seconds before its new settings kill it.

/** Of Events, one for each pod. Each makes the API server go through all of the namespace's. */
const LISTS_AT_MOST = 5;

/** Exits of one container that its own request does not account for. */
interface Exits {
  pod: Pod;
  request: ContainerRecreateRequest;
  status: ContainerStatus;
  count: number;
}

/** The first pod that has crashed since its restart. */
export async function findCrash(
  reader: Reader,
  requests: ContainerRecreateRequest[],
  live: Pod[],
): Promise<{ pod: string; message: string } | undefined> {
  const byUid = new Map(live.map((pod) => [pod.metadata.uid, pod]));
  const suspects = requests.flatMap((request) => {
    const plan = readRecord(request)?.plan;
    const pod = plan && byUid.get(plan.podUid);
    return pod ? exitsOf(plan, pod).map((exits) => ({ pod, request, ...exits })) : [];
  });
  if (suspects.length === 0) return undefined;

  const { namespace } = live[0]?.metadata ?? {};
  const exited = [...new Set(suspects.map(({ pod }) => pod))];
  const involved =
    exited.length > LISTS_AT_MOST
      ? [{}]
      : exited.map(({ metadata }) => ({ 'involvedObject.uid': metadata.uid }));
  const [others, ...lists] = await Promise.all([
    reader.list(containerRecreateRequests, { namespace, anyOf: requestsOn(exited) }),
    ...involved.map((fields) => reader.list(events, { namespace, fields: { ...fields, reason: 'Killing' } })),
  ]);
  const killings = lists.flat();
  const crash = suspects.find((exits) => exits.count > intendedStops(exits, others, killings));
  if (!crash) return undefined;
  const { name } = crash.pod.metadata;
  const exit = lastExit(crash.status);
  const how = exit ? ` with ${exit.exitCode}${exit.reason ? ` (${exit.reason})` : ''}` : '';
  return {
    pod: name,
    message: `Pod ${name} crashed after its restart: container ${crash.status.name} exited${how}`,
  };
}

function exitsOf({ containers }: Plan, pod: Pod): Pick<Exits, 'status' | 'count'>[] {
  const baselines = new Map(containers.map(({ name, statusContext }) => [name, statusContext]));
  const starts = containers.map(({ name, statusContext }) => {
    const status = findContainerStatus(pod, name);
    return status?.containerID === statusContext.containerID ? undefined : status?.state?.running?.startedAt;
  });
  return longRunningContainers(pod).flatMap(({ name }) => {
    const [status, baseline] = [findContainerStatus(pod, name), baselines.get(name)];
    if (!status) return [];
    // The other containers have no baseline, but their exits are timed by the same clock as the new ones' starts.
    const { exitCode, finishedAt = '' } = lastExit(status) ?? {};
    const count = baseline
      ? status.restartCount - baseline.restartCount - (hasExited(status) ? 0 : 1)
      : Number(exitCode !== 0 && starts.every((start) => start !== undefined && start < finishedAt));
    return count > 0 ? [{ status, count }] : [];
  });
}

/** A container that is waiting may be the one that has exited, or its successor. */
function hasExited(status: ContainerStatus): boolean {
  const { state, containerID } = status;
  return (
    !state?.running && (state?.terminated !== undefined || lastExit(status)?.containerID === containerID)
  );
}

function lastExit({
  state,
  lastState,
}: ContainerStatus): NonNullable<ContainerStatus['state']>['terminated'] {
  return state?.terminated ?? lastState?.terminated;
}

/** By later requests, of which only an Event may be left, and by the kubelet for a new image or size. */
function intendedStops(
  { pod, request, status: { name } }: Exits,
  requests: ContainerRecreateRequest[],
  killings: Event[],
): number {
  const since = request.metadata.creationTimestamp;
  const askers = new Set(
    requests
      .filter(
        ({ metadata, spec }) => metadata.creationTimestamp >= since && spec?.podName === pod.metadata.name,
      )
      .filter(({ spec }) => spec?.containers.some((container) => container.name === name))
      .map(({ metadata }) => metadata.name),
  );
  const byRequest = `Stopping container ${name} by ContainerRecreateRequest `;
  const byKubelet = [`Container ${name} definition changed`, `Container ${name} resize requires restart`];
  let updates = 0;
  for (const event of killings) {
    const { involvedObject, message = '', count = 1 } = event;
    if (involvedObject.uid !== pod.metadata.uid || lastSeen(event) < since) continue;
    if (message.startsWith(byRequest)) askers.add(message.slice(byRequest.length));
    if (byKubelet.some((words) => message.startsWith(words))) updates += count;
  }
  askers.delete(request.metadata.name);
  return askers.size + updates;
}
