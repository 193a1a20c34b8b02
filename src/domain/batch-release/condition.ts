import type { Reason } from '../../api/batch-release/wire.js';

/** What a release is doing, or why it cannot: the reason and message of its conditions. */
export interface Situation {
  reason: Reason;
  message: string;
}

/** Those that nothing but a person's action, or nothing at all, will change. */
const STALLED: readonly Reason[] = [
  'InvalidPlan',
  'UnsupportedWorkload',
  'UnsupportedStrategy',
  'DeadlineExceeded',
  'InvalidCheck',
  'CheckFailed',
  'FieldConflict',
  'StableRevisionGone',
  'Aborted',
  'RolledBack',
  'WorkloadGone',
];

const WORRYING: readonly Reason[] = [
  'PodFailing',
  'CheckFailing',
  'PrometheusUnreachable',
  'Aborting',
  'WaitingForRollback',
  'WorkloadNotFound',
];

/** Their messages count pods or failures, and change too often for each to be an Event. */
const COUNTING: readonly Reason[] = [
  'Upgrading',
  'PodFailing',
  'DeadlineExceeded',
  'CheckFailing',
  'CheckFailed',
  'Aborting',
  'Finalizing',
];

export function isStalled({ reason }: Situation): boolean {
  return STALLED.includes(reason);
}

export function isWarning(situation: Situation): boolean {
  return isStalled(situation) || WORRYING.includes(situation.reason);
}

export function isNews(before: Situation | undefined, after: Situation): boolean {
  if (after.reason === 'WaitingForWorkload' || after.reason === 'Claiming') return false;
  return (
    before?.reason !== after.reason || (before.message !== after.message && !COUNTING.includes(after.reason))
  );
}

export function invalid(field: string, value: unknown, expected: string): Situation {
  const found = value === undefined ? 'missing' : JSON.stringify(value).slice(0, 80);
  return { reason: 'InvalidPlan', message: `${field} is ${found}; expected ${expected}` };
}

export function isSituation(value: object): value is Situation {
  return 'reason' in value;
}
