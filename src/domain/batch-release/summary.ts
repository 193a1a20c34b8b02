import type { BatchRelease, Reason } from '../../api/batch-release/wire.js';
import { type Outcome, type Summary, UNSEEN } from '../../api/request.js';
import { readState } from './status.js';

const OUTCOMES: Partial<Record<Reason, Outcome>> = {
  Promoted: 'Succeeded',
  Aborted: 'Aborted',
  RolledBack: 'Aborted',
  Superseded: 'Cancelled',
  WorkloadGone: 'Failed',
  Deleted: 'Deleted',
};

export function summariseRelease(release: BatchRelease): Summary {
  const { phase, batch, batchState, condition, record } = readState(release);
  const batches = (release.spec?.releasePlan.batches ?? []).map(({ canaryReplicas }) => canaryReplicas);
  // One that upstream has completed gives no reason.
  const outcome = condition ? OUTCOMES[condition.reason] : phase === 'Completed' ? 'Succeeded' : undefined;
  const ready = phase === 'Preparing' ? 0 : batch + Number(batchState === 'Ready');
  return {
    title: `Release in batches ${batches.join(', ')}`,
    phase: condition?.reason ?? phase,
    progress: { done: outcome === 'Succeeded' ? batches.length : ready, total: batches.length },
    message: condition?.message ?? (release.status?.phase ? undefined : UNSEEN),
    outcome: outcome === 'Cancelled' && record.abort ? 'Aborted' : outcome,
  };
}
