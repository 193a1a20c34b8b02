import type { Reason } from '../../api/batch-release/wire.js';

/** What a release is doing, or why it cannot: the reason and message of its conditions. */
export interface ReleaseCondition {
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

export function isStalled({ reason }: ReleaseCondition): boolean {
  return STALLED.includes(reason);
}

export function isWarning(condition: ReleaseCondition): boolean {
  return isStalled(condition) || WORRYING.includes(condition.reason);
}

export function isNews(before: ReleaseCondition | undefined, after: ReleaseCondition): boolean {
  if (after.reason === 'WaitingForWorkload' || after.reason === 'Claiming') return false;
  return (
    before?.reason !== after.reason || (before.message !== after.message && !COUNTING.includes(after.reason))
  );
}

export function invalid(field: string, value: unknown, expected: string): ReleaseCondition {
  const found = value === undefined ? 'missing' : JSON.stringify(value).slice(0, 80);
  return { reason: 'InvalidPlan', message: `${field} is ${found}; expected ${expected}` };
}

export function isCondition(value: object): value is ReleaseCondition {
  return 'reason' in value;
}
