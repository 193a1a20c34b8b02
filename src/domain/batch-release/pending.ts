import type { BatchRelease } from '../../api/batch-release/wire.js';
import { overrideOf } from '../maintenance-window/window.js';
import { isPromotedNow, withApprovals } from './approval.js';
import { isCondition, type Reason } from './condition.js';
import { asksToAbort, asksToPause, asksToRetry, windowOf } from './controls.js';
import { isOwnedByRollout, readPlan } from './plan.js';
import { readState } from './status.js';

const SKIPPED_BY_PROMOTE_NOW: readonly (Reason | undefined)[] = [
  'Soaking',
  'WaitingForApproval',
  'CheckFailing',
  'CheckFailed',
  'InvalidCheck',
  'PrometheusUnreachable',
  'SmokeTesting',
  'SmokeTestFailing',
  'SmokeTestFailed',
  'InvalidSmokeTest',
];

/** The steering that its annotations ask for, and that its status does not show yet. */
export function pendingOf(release: BatchRelease): string | undefined {
  const state = readState(release);
  const { record, phase, condition, batch } = state;
  if (phase === 'Completed' || isOwnedByRollout(release)) return undefined;
  if ((record.abort ?? record.overrides?.yielded) && asksToRetry(state, release)) return 'the retry';
  if (record.abort) return undefined;
  if (asksToAbort(release) && !record.abortSeen) return 'the abort';
  if (isPromotedNow(release, record) && SKIPPED_BY_PROMOTE_NOW.includes(condition?.reason))
    return 'the promotion';
  if (condition?.reason === 'Paused' && !asksToPause(release)) return 'the resumption';
  if (condition?.reason === 'WaitingForWindow' && overrideOf(release, windowOf(release)))
    return 'the override';
  const plan = readPlan(release.spec?.releasePlan);
  if (condition?.reason !== 'WaitingForApproval' || isCondition(plan)) return undefined;
  return (withApprovals(plan, release, record).partition ?? Infinity) > batch ? 'the approval' : undefined;
}
