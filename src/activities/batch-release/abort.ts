import { findCause, withCause } from '../../domain/workloads/cause.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import { asksToRetry } from '../../domain/batch-release/controls.js';
import { pinOf } from '../../domain/batch-release/pin.js';
import { isManaged } from '../../domain/batch-release/plan.js';
import type { Progress } from '../../domain/batch-release/progress.js';
import { readState, writeState } from '../../domain/batch-release/state.js';
import { claimRecord } from '../../domain/batch-release/steering.js';
import { restart } from '../../domain/batch-release/transitions.js';
import { batchReleases, Control } from '../../api/batch-release/wire.js';
import { clearLeftovers } from './finalise.js';
import type { Context, Look } from './look.js';
import { awaitController } from './sound.js';
import type { Verdict } from './step.js';

/** Brings every pod back to the stable revision, and keeps it there for as long as the release rests. */
export async function rollBack(look: Look, isQuiet: boolean): Promise<Verdict> {
  const { state } = look;
  const { abort, stable } = state.record;
  const workload = state.record.workload && look.facts.workload;
  if (!abort) return {};
  if (!workload && takesWorkload(look)) return 'again';
  if (workload && !workload.isSettled)
    return abort.done && isQuiet ? rest(look) : awaitController(look, isQuiet);
  if (asksToRetry(state, look.release)) return retry(look);
  if (!workload) return rest(look);
  if (stable === undefined) return (await look.apply(workload.hold(undefined))) ? 'again' : rest(look);

  if (abort.rejected !== undefined && (await look.apply(workload.markRejected(abort.rejected))))
    return 'again';
  const rollback = workload.rollBack(stable, abort.rewritten);
  if (!rollback) {
    const message = `Cannot roll back: revision ${state.stableRevision ?? stable} no longer exists. Put its template back`;
    state.situation = { reason: 'StableRevisionGone', message };
    return (await look.apply(workload.hold(undefined))) ? 'again' : { idle: true };
  }

  const { changes, rewritesTemplate, strays, ready, isSecure } = rollback;
  state.counts = workload.revision === stable ? { updated: strays, updatedReady: 0 } : workload.counts;
  if (workload.revision !== stable) abort.wroteBack = rewritesTemplate || undefined;
  else if (abort.wroteBack) abort.rewritten = true;
  if (strays > 0) abort.done = undefined;
  const cause =
    isQuiet && !abort.done ? await findCause(look.context.kube, workload, [], look.facts.now) : undefined;
  if (!abort.done) {
    const counts = withCause(`${ready} of ${workload.replicas} pods are back and ready`, cause?.description);
    state.situation = {
      reason: 'Aborting',
      message: `Returning to the stable revision, because ${abort.cause}: ${counts}`,
    };
  }
  if (await look.apply(changes)) {
    // A tool may apply the rejected template again before our next look, which must not take that for the first.
    if (rewritesTemplate) {
      abort.rewritten = true;
      await look.save();
    }
    return 'again';
  }
  if (abort.done) return rest(look);
  if (strays === 0 && (await clearLeftovers(look))) return 'again';
  // It cannot leave the workload better than it found it.
  const excused = isQuiet ? Math.max(state.record.ailing?.pods ?? 0, workload.excused) : 0;
  if (strays > 0 || ready + excused < workload.replicas || !isSecure)
    return isQuiet ? { idle: true, recheckAt: cause?.recheckAt } : 'stay';
  return rest(look);
}

/** With no claim on record, it still answers for a policy's workload, and for one that bears its claim. */
function takesWorkload({ state, release, facts: { workload, target, rival } }: Look): boolean {
  if (!workload || !target || rival) return false;
  if (pinOf(release) === undefined && claimantOf(workload.object)?.uid !== release.metadata.uid) return false;
  state.record.workload = claimRecord(workload, target);
  return true;
}

function rest({ state }: Look): Verdict {
  const { abort } = state.record;
  if (abort) abort.done = true;
  const message = `Aborted, because ${abort?.cause ?? ''}. Set ${Control.retry} to a new value, or change the template`;
  state.situation = { reason: 'Aborted', message };
  return { stage: 'Aborted', idle: true };
}

/** Where we wrote the stable template back, the rejected one has to return first. */
async function retry(look: Look): Promise<Verdict> {
  const { state, facts } = look;
  const { record } = state;
  if (facts.workload && record.workload && facts.workload.revision === record.stable) {
    const changes = facts.workload.restoreTemplate?.(record.abort?.rejected ?? '');
    if (changes && (await look.apply(changes))) return 'again';
    record.stable = undefined;
  }
  record.retrySeen = look.release.metadata.annotations?.[Control.retry];
  restart(state);
  return {};
}

/** Cancelling the workflow sets the annotation, so that the abort is on the object and outlives the run. */
export async function cancel(context: Context): Promise<Progress> {
  const { kube, now } = context;
  let release = await context.read();
  if (!release) return { stage: 'Gone' };
  if (isManaged(release)) {
    const message = 'The workflow was cancelled, but this release belongs to a Rollout. Cancel that instead';
    await context.notify({ type: 'Warning', reason: 'CancelIgnored', message });
    return { stage: 'Blocked' };
  }
  // The annotation may be left from an earlier abort, and would then not count.
  const state = readState(release);
  if (state.record.abortSeen) {
    state.record.abortSeen = undefined;
    release = await kube.setStatus(batchReleases, release, writeState(release, state, now));
  }
  await kube.patch(batchReleases, release, { metadata: { annotations: { [Control.abort]: 'true' } } });
  return { stage: 'Aborting' };
}
