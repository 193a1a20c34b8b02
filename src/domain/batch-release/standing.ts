import type { BatchRelease } from '../../api/batch-release/wire.js';
import type { Standing } from '../../api/notifications/standing.js';
import { CRASH_LOOP, heldUp, namesPodTrouble } from '../core/trouble.js';
import { targetNameOf } from '../workloads/workload-ref.js';
import { attemptOf } from './approval.js';
import { isStalled, type Reason } from './condition.js';
import { pinOf } from './pin.js';
import { causeOf, type State } from './state.js';
import { readState } from './status.js';
import { workloadRefOf } from './target.js';

const ROLLED_BACK = 'RolledBack';
/** Trouble in a batch that may pass by itself. */
const PASSING: string[] = [
  'PodFailing',
  'CheckFailing',
  'PrometheusUnreachable',
  'SmokeTestFailing',
  'RouteNotAccepted',
] satisfies Reason[];
/** Trouble that is over only once the batch has passed. */
const LASTING: string[] = [CRASH_LOOP, 'DeadlineExceeded', 'CheckFailed'];

export function standingOf(release: BatchRelease): Standing {
  const state = readState(release);
  const reading = rollback(release, state) ?? ending(release, state) ?? progress(release, state);
  return { ...reading, attempt: attemptOf(state.record) };
}

/** A rollback is a stall until it is done, so one that takes long is heard of, and a quick one speaks once. */
function rollback(release: BatchRelease, { record, condition }: State): Standing | undefined {
  const { abort, ending: end, revision, stable, revertedAfter } = record;
  if (!abort) {
    if (end !== ROLLED_BACK && condition?.reason !== ROLLED_BACK && !revertedAfter) return undefined;
    const message = revertedAfter ?? 'The stable template was applied again';
    return { state: 'rolled-back', reason: ROLLED_BACK, message };
  }
  if ((revision ?? stable ?? pinOf(release)) === undefined) return { state: 'over' };
  if (abort.done ?? end) return { state: 'rolled-back', reason: ROLLED_BACK, message: causeOf(abort) };
  const reason = condition && isStalled(condition) ? condition.reason : 'Aborting';
  // Pods that get the rejected revision later are taken back too, which is no second rollback.
  return { state: 'stalled', reason, message: condition?.message, yieldsTo: [ROLLED_BACK] };
}

function ending(release: BatchRelease, { phase, record, condition }: State): Standing | undefined {
  // One that upstream has completed gives no reason.
  const end = phase === 'Completed' ? (condition?.reason ?? 'Promoted') : record.ending;
  if (end === undefined) return undefined;
  if (end === 'WorkloadGone')
    return { state: 'failed', reason: end, message: `${targetNameOf(workloadRefOf(release))} is gone` };
  if (end !== 'Promoted') return { state: 'over' };
  const message = condition?.message;
  if (phase === 'Completed') return { state: 'succeeded', message, mendsTarget: true };
  // Its status names the cause only while the workload is quiet.
  return namesPodTrouble(message)
    ? { ...heldUp(message, 'Finalizing'), yieldsTo: ['Finalizing', CRASH_LOOP] }
    : { state: 'running', message, yieldsTo: ['Finalizing', CRASH_LOOP] };
}

function progress({ metadata }: BatchRelease, { batch, record, condition }: State): Standing {
  const state = record.revision === undefined ? 'waiting' : 'running';
  if (!condition) return { state };
  const { reason, message } = condition;
  const command = (verb: string): string => `sandglass ${verb} release/${metadata.name}`;
  const gate = `WaitingForApproval after batch ${batch + 1}`;

  if (reason === 'WaitingForApproval')
    return { state: 'needs-approval', reason: gate, message, next: command('promote') };
  if (reason === 'WaitingForRollback') return { state: 'stalled', reason, message, next: command('undo') };
  if ([...PASSING, ...LASTING].includes(reason)) {
    const stall = heldUp(message, reason);
    return {
      ...stall,
      next: command(['PrometheusUnreachable', 'RouteNotAccepted'].includes(reason) ? 'status' : 'abort'),
      yieldsTo: LASTING.includes(stall.reason ?? '') ? LASTING : [...PASSING, ...LASTING],
    };
  }
  if (isStalled(condition) || reason === 'WorkloadNotFound') return { state: 'stalled', reason, message };
  const hasPassed = reason === 'BatchReady' || reason === 'Paused' || reason === 'WaitingForWindow';
  // A batch at its gate is verified again whenever the workload is scaled.
  return { state, message, yieldsTo: hasPassed ? [] : [...LASTING, gate] };
}
