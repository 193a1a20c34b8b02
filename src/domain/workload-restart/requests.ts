import { readRecord } from '../../api/container-recreate/record.js';
import { type ContainerRecreateRequest, Label } from '../../api/container-recreate/wire.js';
import { REQUESTED_BY } from '../../api/core/annotations.js';
import { ON_BEHALF_OF, REASON } from '../../api/core/audit.js';
import { mark } from '../../api/core/change.js';
import { LIMITS } from '../../api/core/limits.js';
import { type LabelSelector, type ObjectMeta, ownedBy } from '../../api/core/meta.js';
import { shortHash } from '../../api/core/names.js';
import type { Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { without } from '../../api/core/works-on.js';
import { DEFAULT_POD_DEADLINE_SECONDS } from '../../api/workload-restart/schema.js';
import { RESTART_LABEL, type WorkloadRestart, workloadRestarts } from '../../api/workload-restart/wire.js';
import { drainedAt } from '../container-recreate/lifecycle.js';
import { findContainer, findContainerStatus } from '../core/pod.js';

// The request that a restart makes for each pod. Together they are its record, which keeps its status small.

/** More would make an address longer than proxies take. */
const UIDS_IN_A_SELECTOR = 150;

/** A pod of an older template may lack some. */
export function containersOf({ spec: { containers = [] } }: WorkloadRestart, pod: Pod): string[] {
  if (containers.length === 0) return pod.spec.containers.map(({ name }) => name);
  return [...new Set(containers)].filter((name) => findContainer(pod, name));
}

/** A request for a container that has never run would be refused. */
export function hasStarted(restart: WorkloadRestart, pod: Pod): boolean {
  return containersOf(restart, pod).every((name) => findContainerStatus(pod, name)?.containerID);
}

/** From both UIDs, so that no retry can make a second request, and a later pod of the same name has none. */
export function requestName(restart: WorkloadRestart, { metadata: { name, uid } }: Pod): string {
  return `${name.slice(0, 200).replace(/(?<!\W)\W+$/, '')}-${shortHash(restart.metadata.uid + uid)}`;
}

export function labelsOf({ metadata }: WorkloadRestart): Record<string, string> {
  return { [RESTART_LABEL]: metadata.uid };
}

/** Anyone's requests that may be for these pods: those that are not admitted yet, and then those that are. */
export function requestsOn(pods: Pod[], matchLabels?: Record<string, string>): LabelSelector[] {
  const values = [...new Set(pods.map(({ metadata }) => metadata.uid))];
  const which = values.length > UIDS_IN_A_SELECTOR ? { operator: 'Exists' } : { operator: 'In', values };
  return [without(Label.podUid), { matchLabels, matchExpressions: [{ key: Label.podUid, ...which }] }];
}

export function requestFor(
  restart: WorkloadRestart,
  pod: Pod,
): Omit<ContainerRecreateRequest, 'metadata'> & { metadata: Partial<ObjectMeta> } {
  const request = {
    metadata: {
      namespace: restart.metadata.namespace,
      name: requestName(restart, pod),
      labels: labelsOf(restart),
      ownerReferences: [ownedBy(workloadRestarts, restart.metadata)],
    },
    spec: {
      podName: pod.metadata.name,
      containers: containersOf(restart, pod).map((name) => ({ name })),
      strategy: restart.spec.strategy,
    },
  };
  const stated = (key: string): string | undefined =>
    restart.metadata.annotations?.[key]?.slice(0, LIMITS.reasonCharacters);
  mark(request, 'annotations', { [ON_BEHALF_OF]: stated(REQUESTED_BY), [REASON]: stated(REASON) });
  return request;
}

export function podAllowanceOf({ spec }: WorkloadRestart): number {
  return (spec.podDeadlineSeconds ?? DEFAULT_POD_DEADLINE_SECONDS) * SECOND;
}

/** There is none while the request waits for us, to admit or to drain it, so no outage of ours can fail a pod. */
export function podDeadlineOf(
  restart: WorkloadRestart,
  request: ContainerRecreateRequest,
): number | undefined {
  const { phase, completionTime } = request.status ?? {};
  const record = readRecord(request);
  if (!record)
    return completionTime === undefined ? undefined : Date.parse(completionTime) + podAllowanceOf(restart);
  const drained = drainedAt(request, record.plan);
  if (drained === undefined && phase === 'Recreating') return undefined;
  return Math.max(record.admittedAt, drained ?? 0) + podAllowanceOf(restart);
}
