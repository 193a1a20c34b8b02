import { type BatchRelease, batchReleases, Control } from '../../../api/batch-release/wire.js';
import { CHANGED_BY, ON_BEHALF_OF, REASON, withAction } from '../../../api/core/audit.js';
import { annotate } from '../../../api/core/change.js';
import type { KubeObject } from '../../../api/core/meta.js';
import { timestamp } from '../../../api/core/time.js';
import { OUTCOMES_KEPT } from '../../../api/release-policy/schema.js';
import type { Status } from '../../../api/release-policy/wire.js';
import { readState } from '../../batch-release/status.js';
import { type Undo, undoOf } from '../../batch-release/undo.js';
import type { Condition } from '../../conditions.js';
import { withCause } from '../../workloads/cause.js';
import { describeChange } from '../../workloads/images.js';
import type { Workload } from '../../workloads/workload.js';
import { authorMarks } from '../access.js';
import { pendingUndo } from '../lifecycle.js';
import { enter, isUndone, previousOf, returnTo } from '../revisions.js';
import { again, type Context, type Decision, withCondition } from './context.js';

// The two ways back to an earlier revision that need no batches.

export const RETURNING = 'Returning';

/**
 * An undo leaves the template as it is, so that Git sees no drift: it rejects that revision, and makes an earlier
 * one stable. A release that starts as aborted then returns the pods.
 */
export function heedUndo(step: Context, workload: Workload, open?: BatchRelease): Decision | undefined {
  const { state } = step;
  const undo = pendingUndo(step.object);
  if (!undo) return undefined;
  const refusal = refusalOf(undo, state, workload);
  // The revision may be that of the template before, whose release is about to end.
  if (refusal && !workload.hasCurrentStatus) return undefined;
  if (!refusal && open) {
    const isReturning = readState(open).record.abort && undo.to === state.stableRevision;
    if (undoOf(open)?.request !== undo.request && !isReturning)
      return again(step, annotate(batchReleases, open, passedOn(undo, open)));
    // It may be promoted before it sees the undo, and it ends if it would return to another revision.
    if (!isReturning) return undefined;
  }
  if (!refusal) {
    const left = [undo.from, state.stableRevision, state.rejectedRevision, ...(state.undoneRevisions ?? [])];
    state.undoneRevisions = [...new Set(left)]
      .filter((revision): revision is string => revision !== undefined && revision !== undo.to)
      .slice(0, OUTCOMES_KEPT);
    returnTo(state, undo.to);
    // With a release, the condition is that one's.
    if (!open) Object.assign(state, returning(step, workload));
  }
  const events = refusal ? [{ type: 'Warning', reason: 'UndoRefused', message: refusal } as const] : [];
  return {
    ...again(step, []),
    events,
    state: { ...state, observedUndo: undo.request, undoRefusal: refusal },
  };
}

/** An undo passes approvals, so it goes only to a revision that has had them. */
export function refusalOf(
  { from, to }: Pick<Undo, 'from' | 'to'>,
  status: Status,
  workload: Workload,
): string | undefined {
  const applied = workload.revision;
  const named = JSON.stringify(to.slice(0, 80));
  if (to !== status.stableRevision && !previousOf(status).includes(to))
    return `revision ${named} is none that this policy has promoted and kept`;
  if (!workload.templateOf(to)) return `revision ${named} no longer exists: see spec.revisionHistoryLimit`;
  const isKnown =
    [from, to, status.stableRevision, status.rejectedRevision].includes(applied) || isUndone(status, applied);
  return isKnown ? undefined : `revision ${applied} has been applied since the undo was asked for`;
}

/** For the release that returns the pods from a revision that was undone. */
export function undoMarks(
  { object, state }: Context,
  workload: Workload,
): Record<string, string | undefined> {
  const undo = undoOf(object);
  const to = state.stableRevision;
  const isIts = undo !== undefined && undo.to === to && isUndone(state, workload.revision);
  return {
    [Control.change]: describeChange(workload.images(workload.revision, to)),
    // A retry would release the template, which its author must still not approve.
    [CHANGED_BY]: authorMarks(workload.object)[CHANGED_BY],
    ...(isIts && { ...passedOn(undo), [ON_BEHALF_OF]: undo.action?.by, [REASON]: undo.action?.reason }),
  };
}

/** A revision within `rollbackWindow` is stable as soon as it is applied, and rolls out by the workload's own strategy. */
export function heedWindow(step: Context, workload: Workload): Decision | undefined {
  const { object, state, now } = step;
  const [{ revision }, left] = [workload, state.stableRevision];
  const window = previousOf(state).slice(0, object.spec.rollbackWindow?.revisions ?? 0);
  if (left === undefined || !window.includes(revision) || revision === state.rejectedRevision)
    return undefined;
  returnTo(state, revision);
  enter(state, {
    revision: left,
    outcome: 'RolledBack',
    message: `Revision ${revision} was applied again, within spec.rollbackWindow`,
    change: describeChange(workload.images(left, revision)),
    time: timestamp(now),
  });
  return { ...again(step, []), state: returning(step, workload) };
}

/** It must not stay Ready beside a stable revision that the pods do not have yet. */
function returning(step: Context, workload: Workload): Status {
  return withCondition(step, returningCondition(workload));
}

export function returningCondition({ resource, object }: Workload, cause?: string): Condition {
  const message = `${resource.kind} ${object.metadata.name} is returning to its stable revision`;
  return { type: 'Reconciling', reason: RETURNING, message: withCause(message, cause) };
}

function passedOn({ request, action }: Undo, release?: KubeObject): Record<string, string> {
  return {
    [Control.undo]: request,
    ...(action && withAction(release ?? ({ metadata: {} } as KubeObject), action)),
  };
}
