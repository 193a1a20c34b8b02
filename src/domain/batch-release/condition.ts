import type { Outcome } from '../../api/request.js';

interface Traits {
  /** Either makes its Event a Warning. Nothing but a person's action, or nothing at all, ends `Stalled`. */
  trouble?: 'Worrying' | 'Stalled';
  /** Its messages count pods or failures, and change too often for each to be an Event. */
  isCounting?: boolean;
  outcome?: Outcome;
}

const REASONS = {
  // Before the first batch.
  Claiming: {},
  WorkloadNotFound: { trouble: 'Worrying' },
  WorkloadClaimed: {},
  WaitingForNewRevision: {},
  WaitingForWorkload: {},
  RouteClaimed: {},
  // In a batch.
  WaitingForRoute: {},
  SmokeTesting: { isCounting: true },
  SmokeTestFailing: { trouble: 'Worrying', isCounting: true },
  Upgrading: { isCounting: true },
  PodFailing: { trouble: 'Worrying', isCounting: true },
  Soaking: {},
  WaitingForApproval: {},
  WaitingForWindow: {},
  Paused: {},
  BatchReady: {},
  CheckFailing: { trouble: 'Worrying', isCounting: true },
  // Waiting for someone else's next move.
  PrometheusUnreachable: { trouble: 'Worrying' },
  RouteNotAccepted: { trouble: 'Worrying' },
  WaitingForPods: {},
  WaitingForRollout: {},
  WaitingForRollback: { trouble: 'Worrying' },
  // Until a person acts.
  InvalidPlan: { trouble: 'Stalled' },
  UnsupportedWorkload: { trouble: 'Stalled' },
  UnsupportedStrategy: { trouble: 'Stalled' },
  DeadlineExceeded: { trouble: 'Stalled', isCounting: true },
  InvalidCheck: { trouble: 'Stalled' },
  CheckFailed: { trouble: 'Stalled', isCounting: true },
  InvalidRoute: { trouble: 'Stalled' },
  InvalidSmokeTest: { trouble: 'Stalled' },
  SmokeTestFailed: { trouble: 'Stalled' },
  FieldConflict: { trouble: 'Stalled' },
  StableRevisionGone: { trouble: 'Stalled' },
  Aborted: { trouble: 'Stalled', outcome: 'Aborted' },
  // On the way to an end.
  Aborting: { trouble: 'Worrying', isCounting: true },
  Finalizing: { isCounting: true },
  // Completed.
  Promoted: { outcome: 'Succeeded' },
  RolledBack: { trouble: 'Stalled', outcome: 'Aborted' },
  Superseded: { outcome: 'Cancelled' },
  WorkloadGone: { trouble: 'Stalled', outcome: 'Failed' },
  Deleted: { outcome: 'Deleted' },
} satisfies Record<string, Traits>;

/** The `reason` of a release's conditions and Events. */
export type Reason = keyof typeof REASONS;

/** What a release is doing, or why it cannot: the reason and message of its conditions. */
export interface ReleaseCondition {
  reason: Reason;
  message: string;
}

/** A stored reason may be none of ours. */
export function traitsOf(reason: Reason): Traits {
  return Object.hasOwn(REASONS, reason) ? REASONS[reason] : {};
}

export function isStalled({ reason }: ReleaseCondition): boolean {
  return traitsOf(reason).trouble === 'Stalled';
}

export function isNews(before: ReleaseCondition | undefined, { reason, message }: ReleaseCondition): boolean {
  if (reason === 'WaitingForWorkload' || reason === 'Claiming') return false;
  return before?.reason !== reason || (before.message !== message && !traitsOf(reason).isCounting);
}

export function invalid(field: string, value: unknown, expected: string): ReleaseCondition {
  const found = value === undefined ? 'missing' : JSON.stringify(value).slice(0, 80);
  return { reason: 'InvalidPlan', message: `${field} is ${found}; expected ${expected}` };
}

export function isCondition(value: object): value is ReleaseCondition {
  return 'reason' in value;
}
