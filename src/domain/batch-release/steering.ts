import type { ReleaseOutcome } from '../../api/batch-release/record.js';
import { Annotation, type BatchRelease, Control } from '../../api/batch-release/wire.js';
import { actionsOf, attribution } from '../../api/core/audit.js';
import { isDeleting } from '../../api/core/meta.js';
import { NOTHING_YET, type Workload } from '../workloads/workload.js';
import { isCondition } from './condition.js';
import { asksToAbort } from './controls.js';
import type { Blocker, ObservedState } from './observed.js';
import { noteOverride } from './overrides.js';
import { followPin, noteUndo, pinOf, stableOf } from './pin.js';
import { isOwnedByRollout } from './plan.js';
import { abort, causeOf, enterBatch, finish, promote, restart, type State } from './state.js';
import { nameOf, type Target } from './target.js';
import { trafficProblem } from './traffic.js';

// What every step checks before its own work: all that can happen to a release from outside.

/** Moves `state` to where the observed state puts the release, in order of precedence. */
export function steer(state: State, observed: ObservedState): Blocker | undefined {
  const { release, workload, conflictingOwner, target } = observed;
  const { record } = state;
  state.planHash ??= observed.planHash;
  if (state.phase !== 'Preparing' && workload && target) adopt(state, release, workload, target);
  if (!isOwnedByRollout(release) && !isDeleting(release)) {
    noteAbort(state, observed);
    noteUndo(state, observed);
  }

  const outcome = outcomeOf(state, observed);
  if (outcome === 'Promoted') promote(state);
  else if (outcome) finish(state, outcome);
  followPin(state, observed);
  if (state.phase === 'Finalizing') return undefined;

  if (conflictingOwner && record.revision === undefined) record.workload = undefined;
  if (conflictingOwner && target && (record.workload ?? !record.abort)) {
    return {
      condition: {
        reason: 'WorkloadClaimed',
        message: `${nameOf(target)} is claimed by release ${conflictingOwner}`,
      },
    };
  }
  const conflict = noteOverride(state, observed);
  if (conflict)
    return record.overrides?.route ? { ...conflict, keep: keepAsItIs(state, workload) } : conflict;
  if (record.abort) {
    followTemplateAfterAbort(state, observed);
    return undefined;
  }

  const problem =
    observed.targetProblem ??
    [observed.plan, observed.controls].find(isCondition) ??
    workload?.refusal ??
    trafficProblem(state, observed);
  if (problem) return { condition: problem, keep: keepAsItIs(state, workload) };
  if (!workload) {
    const message = `${target ? nameOf(target) : 'The workload'}, which spec.workloadRef names, does not exist`;
    return { condition: { reason: 'WorkloadNotFound', message } };
  }
  followPlan(state, observed);
  return workload.hasCurrentStatus ? followWorkload(state, observed, workload) : undefined;
}

export function claimRecord(
  { object, isHeld }: Workload,
  { type, style }: Target,
): State['record']['workload'] {
  const { apiVersion, kind } = type.resource;
  return { apiVersion, kind, name: object.metadata.name, uid: object.metadata.uid, style, wasHeld: isHeld };
}

/** Rebuilds the record of a release that upstream began, or that has lost it, from its status and workload. */
function adopt(state: State, release: BatchRelease, workload: Workload, target: Target): void {
  const { record, phase, stableRevision } = state;
  if (phase !== 'Progressing') return;
  record.workload ??= claimRecord(workload, target);
  if (record.revision !== undefined || !workload.hasCurrentStatus) return;
  record.revision = workload.revision;
  record.allowed = { updated: workload.committed };
  if (!record.abort) {
    record.stable ??= workload.formerRevision;
    return;
  }
  // In a rollback, the pods without the workload's template may be the rejected ones.
  record.stable ??= workload.revisionNamed(stableRevision) ?? stableOf(release, workload);
  if (workload.revision === record.stable && workload.rejected !== undefined)
    Object.assign(record.abort, { rejected: workload.rejected, wroteBack: true, rewritten: true });
}

/** The annotation acts when it appears, so that a retry works with it still in place. */
function noteAbort(state: State, { release, conflictingOwner }: ObservedState): void {
  const { record } = state;
  const isTooLate =
    state.phase === 'Finalizing' && (record.ending !== 'Promoted' || conflictingOwner !== undefined);
  const wasRunning = !record.abort;
  const asks = asksToAbort(release);
  if (asks && !record.abortSeen && !isTooLate) abort(state, whoAborted(state, release));
  record.abortSeen = asks || undefined;
  if (wasRunning && !record.overrides?.yielded)
    record.retrySeen = release.metadata.annotations?.[Control.retry];
}

function whoAborted({ record }: State, release: BatchRelease): string {
  const action = actionsOf(release).findLast(({ verb }) => verb === 'abort' || verb === 'cancel');
  const isNew = action !== undefined && (action.at === undefined || action.at !== record.attributed);
  record.attributed = action?.at;
  return isNew ? `it was stopped${attribution(action)}` : `annotation ${Control.abort} was set`;
}

function outcomeOf({ record, phase }: State, observed: ObservedState): ReleaseOutcome | undefined {
  const { release, workload, plan, controls } = observed;
  if (phase === 'Finalizing' && record.ending) return undefined;
  const isUngated = release.spec?.releasePlan.batchPartition === undefined;
  if (isUngated && (isOwnedByRollout(release) || phase === 'Finalizing')) return 'Promoted';
  if (isDeleting(release) || phase === 'Finalizing') return 'Deleted';
  if (!workload && (record.workload ?? phase === 'Progressing')) return 'WorkloadGone';

  if (!isUngated) record.gated = true;
  // With nothing under way there is nothing to promote, and whatever starts next runs every batch.
  else if (record.abort ?? !record.workload) record.gated = undefined;
  // The annotation that cannot be read may be a misspelt abort.
  const isValid = !isCondition(plan) && !isCondition(controls);
  return isUngated && record.gated && isValid ? 'Promoted' : undefined;
}

function followTemplateAfterAbort(state: State, { release, workload }: ObservedState): void {
  const { record } = state;
  if (!record.abort || !record.workload || !workload?.hasCurrentStatus) return;
  const { revision } = workload;
  if (record.abort.rejected === undefined) record.stable ??= stableOf(release, workload);
  if (revision !== record.stable) {
    const pin = pinOf(release);
    record.abort.rejected ??= pin ?? revision;
    if (revision !== record.abort.rejected && pin === undefined) restart(state);
  } else if (!record.abort.wroteBack) {
    record.revertedAfter = causeOf(record.abort);
    record.abort = undefined;
    finish(state, 'RolledBack');
  }
}

/** A template that has changed meanwhile gets none of what the earlier one was allowed. */
function keepAsItIs({ record }: State, workload: Workload | undefined): Blocker['keep'] {
  if (!record.workload || !workload?.hasCurrentStatus) return undefined;
  if (workload.revision === record.revision) return { allowance: record.allowed ?? NOTHING_YET };
  return { allowance: record.stable === undefined ? undefined : NOTHING_YET };
}

/** The new hash is written with the reset batch state, so that it never stands beside a stale `Ready`. */
function followPlan(state: State, { release, plan, planHash }: ObservedState): void {
  if (state.phase !== 'Progressing' || isCondition(plan)) return;
  const last = plan.partition ?? plan.batches.length - 1;
  if (planHash === state.planHash && state.batch <= last) return;
  const isNewRollout = plan.rolloutId !== state.record.rolloutId;
  const batch = isOwnedByRollout(release) ? last : Math.min(state.batch, last);
  enterBatch(state, isNewRollout ? 0 : batch);
  state.planHash = planHash;
  state.record.rolloutId = plan.rolloutId;
}

function followWorkload(state: State, observed: ObservedState, workload: Workload): Blocker | undefined {
  const { record } = state;
  const isReleasing = state.phase === 'Progressing';
  if (isReleasing && workload.replicas !== state.replicas) {
    state.replicas = workload.replicas;
    record.allowed = undefined;
    if (record.clock) record.clock.best = undefined;
    enterBatch(state, state.batch);
  }
  const isStable = workload.revision === record.stable;
  if (!isStable && (!isReleasing || workload.revision === record.revision)) return undefined;

  const managed = isOwnedByRollout(observed.release);
  const asksForBatches = Boolean(observed.release.metadata.annotations?.[Annotation.rollbackInBatch]);
  state.updateRevision = workload.describe(record.stable).updateRevision;
  if (isStable && isReleasing && asksForBatches && workload.canRollBackInBatches) {
    record.stable = record.revision;
    record.rollsBack = !record.rollsBack;
    restart(state, managed ? state.batch : 0);
  } else if (managed) {
    const message = `The template ${isStable ? 'is back to the stable one' : 'has changed'}; waiting for the Rollout`;
    return { condition: { reason: 'WaitingForRollout', message } };
  } else if (isStable) {
    finish(state, 'RolledBack');
  } else if (observed.target?.style === 'BlueGreen') {
    const message = `The template changed during a BlueGreen release. Put the stable one back, or set ${Control.abort}`;
    return { condition: { reason: 'WaitingForRollback', message }, keep: { allowance: NOTHING_YET } };
  } else {
    record.rollsBack = undefined;
    restart(state);
  }
  return undefined;
}
