import type { Ailing } from '../../api/batch-release/record.js';
import type { Pod } from '../../api/core/objects.js';
import { MINUTE } from '../../api/core/time.js';
import {
  availableAt,
  isNodeLost,
  isPodReady,
  isUnschedulable,
  podCondition,
  podTrouble,
} from '../core/pod.js';
import type { Workload } from './workload.js';

// What a batch's pods say of their revision, apart from trouble that any revision would have met.

/** More than this is no longer a few bad places, and would not fit the record. */
const PLACES_RECORDED = 50;

export interface Health {
  /** Updated pods that have been ready for the workload's `minReadySeconds`. */
  available: number;
  /** When the next one will have been. */
  nextAvailableAt?: number;
  /** Something else than the revision keeps the batch from being ready. */
  isBlameless: boolean;
}

/** An updated pod's trouble is the revision's own. */
export async function ailingOf(workload: Workload, now: number): Promise<Ailing> {
  const [live, updated] = [await workload.livePods(), await workload.updatedPods()];
  const unready = live.filter((pod) => !isPodReady(pod) && !updated.includes(pod));
  const pods = workload.replicas - (live.length - unready.length);
  if (pods <= 0) return undefined;
  const isFew = pods < workload.replicas && pods <= Math.min(workload.maxUnavailable, PLACES_RECORDED);
  const sick = unready.filter((pod) => !isStarting(pod, now));
  const places = isFew ? sick.flatMap((pod) => workload.placeOf?.(pod) ?? []) : [];
  return { pods, places: places.length > 0 ? places : undefined };
}

function isStarting(pod: Pod, now: number): boolean {
  const { startTime = pod.metadata.creationTimestamp } = pod.status ?? {};
  const wasReady = (podCondition(pod, 'Ready')?.lastTransitionTime ?? '') > startTime;
  return !wasReady && !podTrouble(pod) && now - Date.parse(startTime) < MINUTE;
}

/** Its node is lost, or the pod in its place did not work before the release either. */
export function isInBadPlace(pod: Pod, workload: Pick<Workload, 'placeOf'>, ailing: Ailing): boolean {
  const wasSick = ailing?.places?.includes(workload.placeOf?.(pod) ?? '') ?? false;
  return isNodeLost(pod) || (wasSick && !isPodReady(pod) && !cannotStart(pod));
}

/** Nothing outside a pod's own template explains this. */
function cannotStart(pod: Pod): boolean {
  return /Image|ConfigError/.test(podTrouble(pod) ?? '');
}

export async function healthOf(workload: Workload, ailing: Ailing, now: number): Promise<Health> {
  const updated = await workload.updatedPods();
  const old = (await workload.livePods()).filter((pod) => !updated.includes(pod));
  const times = updated.filter(isPodReady).map((pod) => availableAt(pod, workload.minReadySeconds));
  const waiting = times.filter((time) => time > now);
  const available = times.length - waiting.length;

  const unready = updated.filter((pod) => !isPodReady(pod));
  // Where some fit, the cluster is short of room, and the revision is not asking for what no node has.
  const mayLackRoom = available > 0 && unready.length <= workload.maxUnavailable;
  const suspects = unready.filter(
    (pod) => !isInBadPlace(pod, workload, ailing) && !(mayLackRoom && isUnschedulable(pod)),
  );
  const stuck = (await workload.terminatingPods()).filter(isNodeLost);
  const hasOtherTrouble = unready.length > 0 || stuck.length > 0 || !old.every(isPodReady);
  // The old pods worked when the release began, so what both revisions depend on is down.
  const isShared =
    old.every((pod) => !isPodReady(pod) && !isNodeLost(pod)) &&
    (ailing?.pods ?? 0) < old.length &&
    !suspects.some(cannotStart);
  const isClear = suspects.length === 0 && waiting.length === 0 && !workload.creationFailure;
  return {
    available,
    nextAvailableAt: waiting.length > 0 ? Math.min(...waiting) : undefined,
    isBlameless: isShared || (isClear && hasOtherTrouble),
  };
}
