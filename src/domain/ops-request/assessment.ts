import { earliest, SECOND, timestamp } from '../../api/core/time.js';
import type { Cluster } from '../../api/ops-request/kubeblocks.js';
import type { ComponentProgress, ProgressDetail, Status } from '../../api/ops-request/wire.js';
import { findTarget, type ObservedState } from './observed.js';
import { resultOf, type Tracking } from './operations/operation.js';
import { detailKey, statusOf, withConditions } from './status.js';
import { FAILED_FOR_MS, type Item } from './tracking.js';

/** Only a legacy component can be Abnormal. */
export const BROKEN = ['Failed', 'Abnormal'];
/** How long a success waits for a phase that it does not need, lest the next request be refused for that phase. */
const SETTLING_MS = 10 * SECOND;
const AT_REST = ['Running', 'Stopped', ...BROKEN];

export interface Assessment {
  /** The request's status with its progress brought up to date. */
  status: Status;
  result?: { failure?: string };
  done: number;
  total: number;
  waitingFor: string;
  /** The item that it waits for, if it is one. */
  awaited?: Item;
  recheckAt?: number;
}

/** Turns what an operation sees into progress, and into a result once there is one. */
export function assess(observed: ObservedState, tracking: Tracking): Assessment {
  const { items = [], awaited = [] } = tracking;
  const before = statusOf(observed.request);
  // An old status says Running of a Cluster that has not begun the change yet.
  const generation = observed.cluster.status?.observedGeneration ?? 0;
  const isFresh = !tracking.needsFreshStatus || generation >= (before.clusterGeneration ?? 0);

  const components = { ...before.components };
  const details: ProgressDetail[] = [];
  const rechecks = [tracking.recheckAt, ...items.map(({ recheckAt }) => recheckAt)];
  const names = [...new Set([...(tracking.components ?? []), ...items.map(({ component }) => component)])];
  for (const name of names) {
    const own = items.filter(({ component }) => component === name);
    const progress = componentProgress(observed, name, own, isFresh, tracking);
    components[name] = { ...progress, ...tracking.componentStatus?.[name] };
    details.push(...(progress.progressDetails ?? []));
    if (progress.lastFailedTime) rechecks.push(Date.parse(progress.lastFailedTime) + FAILED_FOR_MS);
  }

  const failures = details.filter(({ status }) => status === 'Failed');
  const successes = details.filter(({ status }) => status === 'Succeed');
  const done = tracking.done ?? (tracking.unseen ?? 0) + successes.length + failures.length;
  const total = tracking.total ?? details.length;
  const busy = details.find(({ status }) => status === 'Processing');
  const ends = details.map(({ endTime }) => (endTime ? Date.parse(endTime) : 0));
  const settledBy = ends.reduce((latest, end) => Math.max(latest, end), 0) + SETTLING_MS;
  const settling = failures.length === 0 && done >= total && observed.now < settledBy ? names : [];
  if (settling.length > 0) rechecks.push(settledBy);
  const unsure = tracking.needsFreshStatus && tracking.items && failures.length === 0 ? names : [];
  const moving =
    unsure.find((name) => hasStalePhase(observed.cluster, name)) ??
    awaited.find((name) => !AT_REST.includes(components[name]?.phase ?? '')) ??
    settling.find((name) => components[name]?.phase === 'Updating');
  // KubeBlocks goes no further than a pod that stays broken, so those behind it would be Pending for ever.
  const isOver = done >= total || (tracking.stopsAtFailure === true && failures.length > 0 && !busy);

  const unsettled = failures.length === 0 ? tracking.unsettled : undefined;

  let result = tracking.result;
  if (!result && !tracking.waitingFor && isFresh && isOver && !moving && !unsettled)
    result = resultOf(failures.map(({ message = '' }) => message));
  const next = busy ?? details.find(({ status }) => status === 'Pending');
  const open =
    items.find(({ advice }) => advice) ?? items.find((item) => next && detailKey(item) === detailKey(next));
  const future = rechecks.filter((time): time is number => time !== undefined && time > observed.now);
  return {
    status: {
      ...(tracking.conditions ? withConditions(before, tracking.conditions, observed.now) : before),
      ...tracking.status,
      progress: tracking.items || tracking.total !== undefined ? `${done}/${total}` : before.progress,
      components: Object.keys(components).length > 0 ? components : undefined,
    },
    result,
    done,
    total,
    waitingFor:
      tracking.waitingFor ??
      (open && detailKey(open)) ??
      unsettled ??
      (isFresh && moving ? `component ${moving} to settle` : 'KubeBlocks to act on the change'),
    awaited: open,
    recheckAt: earliest(future),
  };
}

/**
 * KubeBlocks raises `observedGeneration` when it has passed the change on to the Component, while the phase is
 * still the old one. Only `upToDate` says that the phase is new. A version that has neither field cannot tell us.
 */
export function hasStalePhase(cluster: Cluster, name: string): boolean {
  const { status } = cluster;
  const target = findTarget(cluster, name);
  // KubeBlocks passes no change on to a stopped workload, so it is never up to date again until it starts.
  if (target?.spec.stop && target.phase === 'Stopped') return false;
  const component = status?.components?.[name] ?? status?.shardings?.[name];
  return component?.observedGeneration !== undefined && !component.upToDate;
}

function componentProgress(
  observed: ObservedState,
  name: string,
  items: Item[],
  isFresh: boolean,
  { broken = [] }: Tracking,
): ComponentProgress {
  const before = observed.request.status?.components?.[name];
  const phase = findTarget(observed.cluster, name)?.phase ?? before?.phase;
  const isBroken = BROKEN.includes(phase ?? '') || broken.includes(name);
  const lastFailedTime =
    isFresh && isBroken ? (before?.lastFailedTime ?? timestamp(observed.now)) : undefined;
  const hasFailed =
    lastFailedTime !== undefined && observed.now >= Date.parse(lastFailedTime) + FAILED_FOR_MS;

  const earlier = new Map(observed.reported(name).map((detail) => [detailKey(detail), detail]));
  const progressDetails = items.map((item): ProgressDetail => {
    const previous = earlier.get(detailKey(item));
    const failing = hasFailed ? 'Failed' : 'Processing';
    const status = item.status === 'Failing' ? failing : item.status;
    if (previous?.status === 'Failed' && status !== 'Succeed') return previous;
    const isEnded = status === 'Succeed' || status === 'Failed';
    return {
      group: item.group,
      objectKey: item.objectKey,
      actionName: item.actionName,
      actionTasks: item.actionTasks,
      status,
      message: item.message,
      startTime: previous?.startTime ?? (status === 'Pending' ? undefined : timestamp(observed.now)),
      endTime: isEnded ? (previous?.endTime ?? timestamp(observed.now)) : undefined,
    };
  });
  return {
    ...before,
    phase,
    lastFailedTime,
    progressDetails: progressDetails.length > 0 ? progressDetails : undefined,
  };
}
