import { type BatchRelease, batchReleases, Control } from '../../../api/batch-release/wire.js';
import { withAction } from '../../../api/core/audit.js';
import { annotate } from '../../../api/core/change.js';
import { LIMITS } from '../../../api/core/limits.js';
import { timestamp } from '../../../api/core/time.js';
import type { WorkloadType } from '../../../api/workloads.js';
import { attemptOf } from '../../batch-release/approval.js';
import { pinOf } from '../../batch-release/pin.js';
import { readState } from '../../batch-release/status.js';
import { again, type Context, type Decision, load } from './context.js';

/** The workload's annotation tends to stay in Git, so each of its values counts for the revision that it came with. */
export async function heedPromoteNow(
  step: Context,
  type: WorkloadType,
  open: BatchRelease | undefined,
): Promise<Decision | undefined> {
  const { object: policy, state, observed, now } = step;
  const { target } = observed;
  const reason = target?.metadata.annotations?.[Control.promoteNow]?.trim().slice(0, LIMITS.reasonCharacters);
  if (!target || !reason) {
    state.promoteNow = undefined;
    return undefined;
  }
  const isAllowed = policy.spec.allowPromoteNow === true;
  if (state.promoteNow?.reason !== reason) {
    const { hasCurrentStatus, revision } = await load(step, type, target);
    if (!hasCurrentStatus) return undefined;
    const message = `Annotation ${Control.promoteNow} on the workload counts only with spec.allowPromoteNow`;
    const ignored = { type: 'Warning', reason: 'PromoteNowIgnored', message, occasion: revision } as const;
    const events = isAllowed ? [] : [ignored];
    return { ...again(step, []), events, state: { ...state, promoteNow: { reason, revision } } };
  }

  const { revision } = state.promoteNow;
  if (!isAllowed || !open || pinOf(open) !== revision) return undefined;
  const { record } = readState(open);
  // Only once, so that a retry does not inherit it.
  if (record.abort ?? open.metadata.annotations?.[Control.promoteNow]) return undefined;
  const detail = `asked for in the manifest of ${type.resource.kind} ${target.metadata.name}`;
  const marks = {
    [Control.promoteNow]: attemptOf({ ...record, revision }),
    ...withAction(open, { verb: 'override', at: timestamp(now), detail, reason }),
  };
  return { ...again(step, annotate(batchReleases, open, marks)), state };
}
