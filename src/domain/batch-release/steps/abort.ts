import { type BatchRelease, batchReleases, Control } from '../../../api/batch-release/wire.js';
import { annotate } from '../../../api/core/change.js';
import { counted } from '../../../api/core/words.js';
import { evidenceIn } from '../../core/evidence.js';
import type { Decision as DecisionOf, StepContext } from '../../decision.js';
import { findCause, withCause } from '../../workloads/cause.js';
import { claimantOf } from '../../workloads/claim.js';
import { asksToRetry } from '../controls.js';
import { pinOf } from '../pin.js';
import { isOwnedByRollout } from '../plan.js';
import type { ReleaseResult } from '../result.js';
import { causeOf, restart, type State } from '../state.js';
import { claimRecord } from '../steering.js';
import { again, awaitController, type Context, type Decision, endStep, follow } from './context.js';
import { clearLeftovers } from './finalise.js';
import { leaveRoutes, withdraw } from './withdrawal.js';

/** Brings every pod back to the stable revision, and keeps it there for as long as the release rests. */
export async function rollBack(step: Context): Promise<Decision> {
  const { state, isQuiet } = step;
  const { abort, stable } = state.record;
  const workload = state.record.workload && step.observed.workload;
  if (!abort) return endStep();
  if (!workload && takesWorkload(step)) return { result: {}, next: 'again' };
  if (workload && !workload.hasCurrentStatus)
    return abort.done && isQuiet ? rest(step) : awaitController(step);
  if (asksToRetry(state, step.object)) return retry(step);
  if (!workload) return rest(step);
  if (stable === undefined) return again(step, workload.hold(undefined)) ?? rest(step);

  if (abort.rejected !== undefined) state.record.images ??= workload.images(stable, abort.rejected);
  if (!abort.done) abort.evidence ??= evidenceIn(await workload.updatedPods()) ?? '';
  const marking = abort.rejected !== undefined && again(step, workload.markRejected(abort.rejected));
  if (marking) return marking;
  const withdrawing = await withdraw(step);
  if (withdrawing) return withdrawing;
  const rollback = workload.rollBack(stable, abort.rewritten);
  if (!rollback) {
    const message = `Cannot roll back: revision ${state.stableRevision ?? stable} no longer exists. Put its template back`;
    state.condition = { reason: 'StableRevisionGone', message };
    return again(step, workload.hold(undefined)) ?? endStep({ idle: true });
  }

  const { changes, rewritesTemplate, strays, ready, isSecure } = rollback;
  state.counts = workload.revision === stable ? { updated: strays, updatedReady: 0 } : workload.counts;
  if (workload.revision !== stable) abort.wroteBack = rewritesTemplate || undefined;
  else if (abort.wroteBack) abort.rewritten = true;
  if (strays > 0) abort.done = undefined;
  const cause =
    isQuiet && !abort.done
      ? await findCause(step.observed.reader, workload, [], step.observed.now)
      : undefined;
  if (!abort.done) {
    const counts = withCause(
      `${ready} of ${counted(workload.replicas, 'pod')} are back and ready`,
      cause?.description,
    );
    state.condition = {
      reason: 'Aborting',
      message: `Returning to the stable revision, because ${abort.cause}: ${counts}`,
    };
  }
  const returning = again(step, changes);
  if (returning) {
    const intent = structuredClone(state);
    // A tool may apply the rejected template again before the next pass, which must not take that for the first.
    if (rewritesTemplate) abort.rewritten = true;
    return { ...returning, intent };
  }
  if (abort.done) return rest(step);
  const clearing = strays === 0 && ((await clearLeftovers(step)) ?? (await leaveRoutes(step)));
  if (clearing) return clearing;
  // It cannot leave the workload better than it found it.
  const excused = isQuiet ? Math.max(state.record.ailing?.pods ?? 0, workload.excused) : 0;
  if (strays > 0 || ready + excused < workload.replicas || !isSecure)
    return isQuiet ? endStep({ idle: true, recheckAt: cause?.recheckAt }) : follow(workload);
  return rest(step);
}

/** With no claim on record, it still answers for a policy's workload, and for one that bears its claim. */
function takesWorkload({
  state,
  observed: { release, workload, target, conflictingOwner },
}: Context): boolean {
  if (!workload || !target || conflictingOwner) return false;
  if (pinOf(release) === undefined && claimantOf(workload.object)?.uid !== release.metadata.uid) return false;
  state.record.workload = claimRecord(workload, target);
  return true;
}

async function rest(step: Context): Promise<Decision> {
  const leaving = await leaveRoutes(step);
  if (leaving) return leaving;
  const { state } = step;
  const { abort } = state.record;
  if (abort) abort.done = true;
  const message = `Aborted, because ${abort ? causeOf(abort) : ''}. Revert or fix the template, or set ${Control.retry} to a new value`;
  state.condition = { reason: 'Aborted', message };
  return endStep({ stage: 'Aborted', idle: true });
}

/** Where we wrote the stable template back, the rejected one has to return first. */
function retry(step: Context): Decision {
  const { state, observed } = step;
  const { record } = state;
  if (observed.workload && record.workload && observed.workload.revision === record.stable) {
    const restoring = again(step, observed.workload.restoreTemplate?.(record.abort?.rejected ?? '') ?? []);
    if (restoring) return restoring;
    record.stable = undefined;
  }
  record.retrySeen = step.object.metadata.annotations?.[Control.retry];
  restart(state);
  return endStep();
}

export type CancelContext = StepContext<BatchRelease, State, undefined>;

/** Cancelling the workflow sets the annotation, so that the abort is on the object and outlives the run. */
export function cancel({ object: release, state }: CancelContext): DecisionOf<CancelContext, ReleaseResult> {
  if (isOwnedByRollout(release)) {
    const message = 'The workflow was cancelled, but this release belongs to a Rollout. Cancel that instead';
    return { events: [{ type: 'Warning', reason: 'CancelIgnored', message }], result: { stage: 'Blocked' } };
  }
  // The annotation may be left from an earlier abort, and would then not count.
  const intent = state.record.abortSeen
    ? { ...state, record: { ...state.record, abortSeen: undefined } }
    : undefined;
  const changes = annotate(batchReleases, release, { [Control.abort]: 'true' });
  return { intent, changes, result: { stage: 'Aborting' } };
}
