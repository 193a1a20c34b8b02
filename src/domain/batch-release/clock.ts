import type { ReleaseRecord } from '../../api/batch-release/record.js';
import type { Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import type { Measurement } from '../../api/metric-check/measurement.js';
import { type Outage, OUTAGE_MS } from '../../api/request.js';
import { hasNoResult } from '../checks/judgement.js';
import { readySince } from '../core/pod.js';
import { type Controls, NO_CONTROLS } from './controls.js';

// The two clocks of a batch. They count only time in which we could watch and act.

export type Clock = NonNullable<ReleaseRecord['clock']>;

export function deadlineOf({ unreadySince }: Clock, { batchDeadline }: Controls): number | undefined {
  return unreadySince === undefined || batchDeadline === undefined ? undefined : unreadySince + batchDeadline;
}

export function soakOf({ batch }: Clock, { soaks }: Controls): number {
  return soaks[batch] ?? 0;
}

/** Stands in for controls that cannot be read, so that only a full outage starts this clock again. */
export function endless({ batch }: Clock): Controls {
  return {
    ...NO_CONTROLS,
    soaks: Array.from({ length: batch + 1 }, () => Infinity),
    batchDeadline: Infinity,
  };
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

/** A batch can lose readiness and regain it between two looks. The pods still show when they last turned ready. */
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

/** Starts a running clock again, unless the gap was too short to matter beside what the clock measures. */
export function noteOutage(clock: Clock, controls: Controls, { endedAt, ms }: Outage): void {
  const restarted = (since: number | undefined, length = 0): number | undefined =>
    since !== undefined && length > 0 && ms >= Math.min(OUTAGE_MS, Math.max(length / 5, 2 * SECOND))
      ? Math.max(since, endedAt)
      : since;
  if (!clock.missed) clock.unreadySince = restarted(clock.unreadySince, controls.batchDeadline);
  if (!clock.soaked) clock.readySince = restarted(clock.readySince, soakOf(clock, controls));
}

/**
 * A process that has just started hears of an outage only once it has the Lease. A deadline that fell
 * before then would roll back a batch that nobody was watching.
 */
export function awaitNewsOfOutage(clock: Clock, { batchDeadline }: Controls, processStartedAt: number): void {
  if (clock.unreadySince === undefined || batchDeadline === undefined || clock.missed) return;
  clock.unreadySince = Math.max(
    clock.unreadySince,
    processStartedAt - Math.max(batchDeadline - OUTAGE_MS, 0),
  );
}

/** A clock that ran out before this run began did so with nobody watching. */
export function gapBeforeRun(clock: Clock, controls: Controls, runStartedAt: number): Outage {
  const soakedAt = clock.readySince === undefined ? undefined : clock.readySince + soakOf(clock, controls);
  return {
    endedAt: runStartedAt,
    ms: runStartedAt - (deadlineOf(clock, controls) ?? soakedAt ?? runStartedAt),
  };
}
