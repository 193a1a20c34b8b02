import type { BatchRelease } from '../../api/batch-release/wire.js';
import { asksToRetry } from '../batch-release/controls.js';
import { readState } from '../batch-release/status.js';
import { claimantOf } from '../workloads/claim.js';
import type { Workload } from '../workloads/workload.js';

/** What an open release does with pods. One that is `Resting` moves none until a person acts, which may be never. */
export function motionOf(release: BatchRelease): 'Resting' | 'RollingBack' | 'Preparing' | 'Releasing' {
  const state = readState(release);
  const { phase, record, condition } = state;
  if (phase === 'Finalizing') return 'Releasing';
  if (record.abort && !asksToRetry(state, release)) return record.abort.done ? 'Resting' : 'RollingBack';
  if (phase !== 'Preparing') return 'Releasing';
  return condition?.reason === 'WaitingForNewRevision' ? 'Resting' : 'Preparing';
}

/** Whether a restart must leave the workload to this open release. */
export function takesPrecedence(release: BatchRelease, workload: Workload): boolean {
  const motion = motionOf(release);
  if (motion === 'Resting') return false;
  const { phase, record } = readState(release);
  // With no stray left a rollback only waits for the stable pods to be ready, and the restart may be their cure.
  if (motion === 'RollingBack' && record.stable && workload.rollBack(record.stable)?.strays === 0)
    return false;
  // A release drops its claim before its pods are through.
  return phase !== 'Preparing' || claimantOf(workload.object)?.uid === release.metadata.uid;
}
