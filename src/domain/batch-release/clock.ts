import type { ReleaseRecord } from '../../api/batch-release/record.js';
import type { Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import type { Measurement } from '../../api/metric-check/measurement.js';
import { OUTAGE_MS } from '../../api/request.js';
import { hasNoResult } from '../checks/judgement.js';
import { readySince } from '../core/pod.js';
import { isCondition } from './condition.js';
import type { Controls } from './controls.js';
import type { ObservedState } from './observed.js';

// The two clocks of a batch. They count only time in which we could watch and act.

export type Clock = NonNullable<ReleaseRecord['clock']>;

export function deadlineOf({ unreadySince }: Clock, { batchDeadline }: Controls): number | undefined {
  return unreadySince === undefined || batchDeadline === undefined ? undefined : unreadySince + batchDeadline;
}

export function soakOf({ batch }: Clock, { soaks }: Controls): number {
  return soaks[batch] ?? 0;
}

/** The deadline stops while a batch is ready, and goes on from there, so that a probe which flaps runs it out. */
export function noteReadiness(clock: Clock, isReady: boolean, now: number): void {
  if (isReady) {
    stopDeadline(clock, now);
    clock.readySince ??= now;
    clock.missed = undefined;
  } else {
    clock.unreadySince ??= now - (clock.spentMs ?? 0);
    clock.readySince = clock.soaked = clock.spentMs = undefined;
  }
}

export function stopDeadline(clock: Clock, now: number): void {
  if (clock.unreadySince !== undefined && now > clock.unreadySince) clock.spentMs = now - clock.unreadySince;
  clock.unreadySince = undefined;
}

/** More pods are available than ever before in this batch. With `restarts`, that gives the whole deadline again. */
export function noteProgress(clock: Clock, available: number, restarts: boolean): void {
  const { best = available } = clock;
  clock.best = Math.max(best, available);
  if (restarts && available > best) clock.unreadySince = clock.spentMs = undefined;
}

/** A batch can lose readiness and regain it between two steps. The pods still show when they last turned ready. */
export function noteLapses(clock: Clock, updated: Pod[], desired: number, readAt: number): void {
  const times = updated.flatMap((pod) => readySince(pod) ?? []).sort((a, b) => a - b);
  const completeSince = Math.min(times[desired - 1] ?? 0, readAt);
  if (clock.readySince !== undefined && completeSince > clock.readySince) clock.readySince = completeSince;
}

/** Time for which a check has no result is no soak, and a check that fails for good starts the soak again. */
export function noteChecks(clock: Clock, before: Measurement[], after: Measurement[], now: number): void {
  const { readySince = now, checkedAt = now } = clock;
  const both = [...before, ...after];
  if (both.some(({ verdict }) => verdict === 'CheckFailed')) clock.readySince = now;
  else if (both.some(hasNoResult)) clock.readySince = readySince + now - Math.max(checkedAt, readySince);
  else if (after.every(({ measuredAt }) => measuredAt < now)) return;
  clock.checkedAt = now;
}

/** Starts a running clock again from the end of the last outage. */
export async function discountOutages(
  clock: Clock,
  {
    controls,
    watchingSince,
    isFirst,
    now,
  }: Pick<ObservedState, 'controls' | 'watchingSince' | 'isFirst' | 'now'>,
): Promise<void> {
  const restarted = async (since: number | undefined, length = 0): Promise<number | undefined> => {
    if (since === undefined || length === 0) return since;
    // A delay that is no outage still matters beside a short clock.
    const toleranceMs = Math.min(OUTAGE_MS, Math.max(length / 5, 2 * SECOND));
    const ranOutWithNoRun = isFirst && now - (since + length) >= toleranceMs;
    return ranOutWithNoRun ? now : Math.max(since, await watchingSince(toleranceMs));
  };
  // While the controls cannot be read, either clock may have any length.
  const [deadline, soak] = isCondition(controls)
    ? [Infinity, Infinity]
    : [controls.batchDeadline, soakOf(clock, controls)];
  if (!clock.missed) clock.unreadySince = await restarted(clock.unreadySince, deadline);
  if (!clock.soaked) clock.readySince = await restarted(clock.readySince, soak);
}
