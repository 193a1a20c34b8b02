import { parseAmount, share } from '../../api/core/amount.js';
import { someOf } from '../../api/core/names.js';
import { counted } from '../../api/core/words.js';
import type { Pod } from '../../api/core/objects.js';
import { earliest, MINUTE } from '../../api/core/time.js';
import { DEFAULT_MAX_UNAVAILABLE } from '../../api/workload-restart/schema.js';
import type { WorkloadRestart } from '../../api/workload-restart/wire.js';
import { covers, type DisruptionBudget } from '../core/disruption-budget.js';
import { quoted } from '../core/pod-cause.js';
import { availableAt, isPodReady, podCondition, podTrouble } from '../core/pod.js';
import { hasStarted } from './requests.js';

/** A pod that has been unready for less may only be sitting out an election. */
const BLINK_MS = MINUTE;

export interface Fleet {
  replicas: number;
  minReadySeconds: number;
  live: Pod[];
  /** The names of pods with a request under way, whoever made it. They may still look ready. */
  busy: ReadonlySet<string>;
  budgets: { budget: DisruptionBudget; allowed: number }[];
  /** When the restart's latest request ended. */
  quietSince?: number;
}

export interface Wait {
  reason: string;
  message: string;
  until?: number;
}

/** The waiting pods whose turn it is, and what keeps the rest waiting. */
export function nextTurn(
  restart: WorkloadRestart,
  waiting: Pod[],
  fleet: Fleet,
  now: number,
): { pods: Pod[]; wait: Wait } {
  const { replicas, minReadySeconds, live, busy, budgets } = fleet;
  const isAvailable = (pod: Pod): boolean =>
    isPodReady(pod) && !busy.has(pod.metadata.name) && availableAt(pod, minReadySeconds) <= now;
  const down = live.filter((pod) => !isAvailable(pod));
  const missing = Math.max(replicas - live.length, 0);
  const amount =
    parseAmount(restart.spec.maxUnavailable ?? DEFAULT_MAX_UNAVAILABLE) ?? DEFAULT_MAX_UNAVAILABLE;
  const limit = Math.max(share(amount, replicas, Math.floor), 1);

  const free = waiting.filter((pod) => hasStarted(restart, pod) && !busy.has(pod.metadata.name));
  const unready = free.filter((pod) => !isPodReady(pod));
  const lostAt = timesOfLoss(restart, unready, fleet);
  const isLost = (pod: Pod): boolean => (lostAt.get(pod) ?? Infinity) <= now;
  const pods = unready.filter(isLost);
  const left = budgets.map((each) => ({ ...each }));
  let room = limit - down.length - missing;
  let exhausted: DisruptionBudget | undefined;
  for (const pod of [...unready.filter((each) => !isLost(each)), ...free.filter(isAvailable)]) {
    // An unready pod has already been counted, against the limit and the budgets.
    const cost = isPodReady(pod) ? 1 : 0;
    if (room < cost) break;
    const covering = left.filter(({ budget }) => covers(budget, pod));
    const spent = covering.find(({ allowed }) => allowed < cost);
    exhausted ??= spent?.budget;
    if (spent) continue;
    for (const each of covering) each.allowed -= cost;
    room -= cost;
    pods.push(pod);
  }

  const times = [...down.map((pod) => availableAt(pod, minReadySeconds)), ...lostAt.values()];
  const until = earliest(times.filter((time) => time > now));
  if (exhausted) return { pods, wait: { reason: 'DisruptionBudget', message: refusalOf(exhausted), until } };
  const names = down.map((pod) => {
    const trouble = busy.has(pod.metadata.name) ? 'under another request' : podTrouble(pod);
    return `${pod.metadata.name}${trouble ? ` (${trouble})` : ''}`;
  });
  const which = someOf(missing > 0 ? [`${missing} missing`, ...names] : names);
  const message = `Waiting for pods that are down, with spec.maxUnavailable at ${limit}: ${which}`;
  return { pods, wait: { reason: 'PodsUnavailable', message, until } };
}

/**
 * From when each of these unready pods costs nothing to restart: after a minute down that no restart can have
 * caused. While any pod is being restarted, the others may be unready only for want of it.
 */
function timesOfLoss(
  { status }: WorkloadRestart,
  unready: Pod[],
  { live, busy, quietSince = 0 }: Fleet,
): Map<Pod, number> {
  if (live.some(({ metadata }) => busy.has(metadata.name))) return new Map();
  const downSince = (pod: Pod): number =>
    Date.parse(podCondition(pod, 'Ready')?.lastTransitionTime ?? pod.metadata.creationTimestamp);
  // Those that were down at the start go together, since one may not get ready without the others.
  const together = Math.min(Math.max(...unready.map(downSince)), Date.parse(status?.startTime ?? '') || 0);
  return new Map(unready.map((pod) => [pod, Math.max(downSince(pod), together, quietSince) + BLINK_MS]));
}

function refusalOf({ metadata, status }: DisruptionBudget): string {
  const refusal = `PodDisruptionBudget ${metadata.name} allows no further disruption`;
  const failure = status?.conditions?.find(({ reason }) => reason === 'SyncFailed')?.message;
  if (failure) return `${refusal}: ${quoted(failure)}`;
  return status ? `${refusal}: it needs ${counted(status.desiredHealthy, 'healthy pod')}` : refusal;
}
