import type { Outcome } from '../../api/request.js';
import { type Summary, UNSEEN } from '../../api/summary.js';
import { readState } from './state.js';
import type { BatchRelease, Reason } from '../../api/batch-release/wire.js';

const OUTCOMES: Partial<Record<Reason, Outcome>> = {
  Promoted: 'Succeeded',
  Aborted: 'Aborted',
  RolledBack: 'Aborted',
  Superseded: 'Cancelled',
  WorkloadGone: 'Failed',
  Deleted: 'Deleted',
};

export function summariseRelease(release: BatchRelease): Summary {
  const { phase, batch, batchState, situation, record } = readState(release);
  const batches = (release.spec?.releasePlan.batches ?? []).map(({ canaryReplicas }) => canaryReplicas);
  // One that upstream has completed gives no reason.
  const outcome = situation ? OUTCOMES[situation.reason] : phase === 'Completed' ? 'Succeeded' : undefined;
  const ready = phase === 'Preparing' ? 0 : batch + Number(batchState === 'Ready');
  return {
    title: `Release in batches ${batches.join(', ')}`,
    phase: situation?.reason ?? phase,
    progress: { done: outcome === 'Succeeded' ? batches.length : ready, total: batches.length },
    message: situation?.message ?? (release.status?.phase ? undefined : UNSEEN),
    outcome: outcome === 'Cancelled' && record.abort ? 'Aborted' : outcome,
  };
}
