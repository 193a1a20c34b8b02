import { isDeleting } from '../../api/core/meta.js';
import { events, type Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { type Cluster, type Component, components, instanceSets } from '../../api/ops-request/kubeblocks.js';
import { type Condition, Label, type Status } from '../../api/ops-request/wire.js';
import { lastSeen, nextRecheck, podCause, quoted } from '../core/pod-cause.js';
import { isPodReady } from '../core/pod.js';
import { type Assessment, hasStalePhase } from './assessment.js';
import { findTarget, type ObservedState } from './observed.js';
import type { Tracking } from './operations/operation.js';

// Why a request does not move, in the words of KubeBlocks or Kubernetes.

/** Most waits are over sooner, and those are not worth the reads. */
const QUIET_MS = 15 * SECOND;
const MAX_WORKLOADS_ASKED = 3;
const KINDS: Record<string, string> = { PVC: 'PersistentVolumeClaim' };

interface Diagnosis {
  cause?: string;
  /** An Event wakes nothing, so we ask again, ever less often. */
  recheckAt: number;
}

export async function diagnose(
  observed: ObservedState,
  tracking: Tracking,
  assessment: Assessment,
): Promise<Diagnosis> {
  const since = lastMoveOf(observed, assessment.status);
  const isQuiet = observed.now >= since + QUIET_MS;
  const recheckAt = nextRecheck(since, observed.now);
  const complaint = complaintIn(observed.cluster);
  if (complaint !== undefined || !isQuiet) return { cause: complaint, recheckAt };
  // Neither the progress nor a timeout may depend on being able to say why.
  const cause = await findCause(observed, tracking, assessment, since).catch(
    (error: unknown) => `the cause cannot be read: ${quoted(String(error))}`,
  );
  return { cause, recheckAt };
}

/** While KubeBlocks cannot apply a Cluster's spec, it acts on no change to it. */
export function applyFailureOf({ status }: Cluster | Component): Condition | undefined {
  return status?.conditions?.find(
    ({ type, status: holds }) =>
      holds === 'False' && ['ProvisioningStarted', 'ApplyResources'].includes(type),
  );
}

export function complaintIn(object: Cluster | Component, title = 'the Cluster'): string | undefined {
  const { message } = applyFailureOf(object) ?? {};
  // It reports its own lost races too, and tries again at once.
  if (!message || /the object has been modified|already exists/.test(message)) return undefined;
  return `KubeBlocks cannot apply ${title}: ${quoted(message)}`;
}

function lastMoveOf({ startedAt }: ObservedState, { components: all = {}, cancelTimestamp }: Status): number {
  return Object.values(all)
    .flatMap(({ progressDetails = [] }) => progressDetails)
    .map(({ startTime, endTime }) => endTime ?? startTime)
    .concat(cancelTimestamp)
    .reduce((latest, time) => (time ? Math.max(latest, Date.parse(time)) : latest), startedAt);
}

async function findCause(
  observed: ObservedState,
  tracking: Tracking,
  { awaited }: Assessment,
  since: number,
): Promise<string | undefined> {
  const key = tracking.awaitedObject ?? awaited?.actionTasks?.at(-1)?.objectKey ?? awaited?.objectKey ?? '';
  const [kind = '', name = ''] = key.split('/');
  const pod = kind === 'Pod' ? await observed.pod(name) : undefined;
  if (pod && isOut(pod)) {
    const { description } = await podCause(observed.reader, pod, observed.now);
    return awaited?.advice ? `${description}. ${awaited.advice}` : description;
  }
  if (awaited?.advice) return awaited.advice;
  const own = pod || !name ? undefined : await latestWarning(observed, KINDS[kind] ?? kind, name, since);
  if (own) return own;

  const names = awaited ? [awaited.component] : (tracking.components ?? []);
  const targets = names.flatMap((each) => findTarget(observed.cluster, each) ?? []);
  const stopped = kind === 'PVC' && targets.find(({ spec }) => spec.stop);
  if (stopped)
    return `component ${stopped.name} is stopped, and KubeBlocks changes its claims when it starts`;

  const member = pod?.metadata.labels?.[Label.component];
  const members = member
    ? [member]
    : (await Promise.all(targets.map((each) => observed.members(each)))).flat();
  for (const each of members.slice(0, MAX_WORKLOADS_ASKED)) {
    const workload = `${observed.clusterName}-${each}`;
    const component =
      observed.dialect.workloads.includes(components) && (await observed.find(components, workload));
    const complaint = component && complaintIn(component, `Component ${workload}`);
    if (complaint) return complaint;
    const restriction =
      pod && awaited?.status === 'Pending' && (await restrictionOn(observed, workload, pod));
    if (restriction) return restriction;
    for (const resource of observed.dialect.workloads) {
      const warning = await latestWarning(observed, resource.kind, workload, since);
      if (warning) return warning;
    }
  }
  // KubeBlocks does not go on while any pod of the component is out.
  const other = (await Promise.all(targets.map((each) => observed.pods(each)))).flat().find(isOut);
  if (other) return (await podCause(observed.reader, other, observed.now)).description;
  const stale = names.find((each) => hasStalePhase(observed.cluster, each));
  return stale && `KubeBlocks has not passed the change on to component ${stale}. Only its log may say why`;
}

function isOut(pod: Pod): boolean {
  return isDeleting(pod) || !isPodReady(pod);
}

/** What the component's own settings forbid. */
async function restrictionOn(
  observed: ObservedState,
  name: string,
  { metadata }: Pod,
): Promise<string | undefined> {
  const workload =
    observed.dialect.workloads.includes(instanceSets) && (await observed.find(instanceSets, name));
  if (!workload) return undefined;
  const { type, rollingUpdate } = workload.spec.instanceUpdateStrategy ?? {};
  const remedy = `To replace it, run: kubectl -n ${observed.namespace} delete pod ${metadata.name}`;
  if (type === 'OnDelete') return `instanceUpdateStrategy is OnDelete. ${remedy}`;
  const blocked = workload.status?.conditions?.find((each) => each.type === 'InstanceUpdateRestricted');
  if (blocked?.status === 'True') return `${quoted(blocked.message)}. ${remedy}`;
  return rollingUpdate?.replicas === 0 ? 'instanceUpdateStrategy.rollingUpdate.replicas is 0' : undefined;
}

/** By name, since the object may be one that could not be made. */
async function latestWarning(
  { reader, namespace }: ObservedState,
  kind: string,
  name: string,
  since: number,
): Promise<string | undefined> {
  const fields = { 'involvedObject.kind': kind, 'involvedObject.name': name, type: 'Warning' };
  const [latest] = (await reader.list(events, { namespace, fields }))
    // Nothing waits for a Service's endpoints.
    .filter(({ reason = '' }) => !reason.includes('Endpoint'))
    .map((event) => ({ at: Date.parse(lastSeen(event)), message: event.message ?? '' }))
    .filter(({ at }) => at >= since - SECOND)
    .sort((a, b) => b.at - a.at);
  return latest && `${kind} ${name}: ${quoted(latest.message)}`;
}
