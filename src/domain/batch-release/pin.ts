import { type BatchRelease, Control } from '../../api/batch-release/wire.js';
import { attribution } from '../../api/core/audit.js';
import type { Change } from '../../api/core/change.js';
import { SECOND } from '../../api/core/time.js';
import { claimantOf } from '../workloads/claim.js';
import { NOTHING_YET, type Workload } from '../workloads/workload.js';
import type { Controls } from './controls.js';
import type { ObservedState } from './observed.js';
import { isOwnedByRollout } from './plan.js';
import { abort, finish, type State } from './state.js';
import { undoOf } from './undo.js';

// A release that is pinned to one revision ends where another would start again, and leaves its workload held.

const REPLACED = 'another template has replaced this one';

export function pinOf(release: BatchRelease): string | undefined {
  return isOwnedByRollout(release) ? undefined : release.metadata.annotations?.[Control.revision];
}

/** What a release that starts now would roll back to. `undefined` when there is nothing to update. */
export function stableOf(release: BatchRelease, { formerRevision }: Workload): string | undefined {
  return statedStable(release) ?? formerRevision;
}

export function statedStable(release: BatchRelease): string | undefined {
  return pinOf(release) === undefined ? undefined : release.metadata.annotations?.[Control.stableRevision];
}

/** A policy's release always has a deadline, or a bad version would wait for ever. */
export function withDeadline(controls: Controls, release: BatchRelease, workload?: Workload): Controls {
  if (controls.batchDeadline !== undefined || pinOf(release) === undefined || !workload) return controls;
  return { ...controls, batchDeadline: workload.progressDeadlineSeconds * SECOND, countsFromProgress: true };
}

/** Aborts at its policy's undo. If that is to another revision than its stable one, it leaves the pods to the policy. */
export function noteUndo(state: State, { release, workload }: ObservedState): void {
  const { record } = state;
  const [pin, undo] = [pinOf(release), undoOf(release)];
  if (pin === undefined || !workload || !undo || undo.request === record.undoSeen) return;
  record.undoSeen = undo.request;
  const isEnding = state.phase === 'Finalizing' && record.ending !== 'Promoted';
  if (undo.to !== pin && !isEnding) abort(state, `it was undone${attribution(undo.action)}`);
  if (undo.to !== (record.stable ?? stableOf(release, workload))) finish(state, 'Superseded');
}

/** Ends the release if the workload has moved on from its revision. */
export function followPin(state: State, { release, workload, target }: ObservedState): void {
  const { record } = state;
  const pin = pinOf(release);
  if (pin === undefined || !workload?.hasCurrentStatus) return;
  if (state.phase === 'Finalizing') {
    const aim = record.ending === 'RolledBack' ? record.stable : pin;
    if (!endsHeld(state, release) || workload.revision === aim) return;
    // Half rolled out, no revision could take the requests that a promotion has put on its new pods.
    const { stage, main, updated } = record.routing ?? {};
    const isHalfway = record.ending === 'Promoted' && stage === 'HandedOver' && main === updated;
    if (isHalfway && hasStablePods(state, workload)) abort(state, REPLACED);
    else finish(state, 'Superseded');
    return;
  }

  const hasUpdate = (record.stable ?? stableOf(release, workload)) !== undefined;
  if (hasUpdate && [pin, record.stable].includes(workload.revision)) {
    // Only a retry, which counts a round, gives a rejected revision pods again.
    const isFresh = state.phase === 'Preparing' && record.round === undefined;
    if (isFresh && !record.abort && workload.isRejected) abort(state, 'an earlier release rejected it');
    return;
  }
  // The next release should start from one colour, but a fix cannot wait for blue pods that do not work.
  const hasTwoSides = target?.style === 'BlueGreen' || record.routing?.stage === 'HandedOver';
  const isReturning = hasTwoSides && state.phase === 'Progressing' && !record.abort?.done;
  if (isReturning && hasStablePods(state, workload)) abort(state, REPLACED);
  else finish(state, 'Superseded');
}

function hasStablePods({ record }: State, workload: Workload): boolean {
  return (workload.rollBack(record.stable ?? '')?.ready ?? 0) > 0;
}

export function endsHeld({ record: { ending } }: State, release: BatchRelease): boolean {
  return pinOf(release) !== undefined && ending !== 'Deleted' && ending !== 'WorkloadGone';
}

/** The next changes that leave the workload to the release after this one. */
export function handOn({ record }: State, { release, target }: ObservedState, workload: Workload): Change[] {
  // The hold is open only while pods are left that no batch has updated.
  if (record.ending !== 'Superseded') return workload.isUpToDate ? workload.pause() : workload.promote();
  if (claimantOf(workload.object)?.uid !== release.metadata.uid)
    return workload.isHeld ? [] : workload.pause();
  if (target?.style === 'BlueGreen') return workload.pause();
  // A Deployment with its own strategy back would spread its surge over both revisions.
  const hold = workload.hold(NOTHING_YET);
  return hold.length > 0 ? hold : workload.dropClaim();
}
