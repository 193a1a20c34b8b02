import { isDeleting } from '../../api/core/meta.js';
import type { WorkloadRestart } from '../../api/workload-restart/wire.js';
import type { Standing } from '../../api/notifications/standing.js';
import { currentCondition } from '../conditions.js';
import { CRASH_LOOP, heldUp, namesPodTrouble } from '../core/trouble.js';
import { causeIn } from '../workloads/cause.js';

export function standingOf(restart: WorkloadRestart): Standing {
  const phase = restart.status?.phase;
  const { type, reason, message = '' } = currentCondition(restart) ?? {};
  if (phase === 'Succeeded') return { state: 'succeeded', message };
  if (phase === 'Failed') return { state: 'failed', reason, message };
  if (isDeleting(restart)) return { state: 'over' };
  if (type === 'Stalled') return { state: 'stalled', reason, message };
  if (phase !== 'Running') return { state: 'waiting', message };

  const awaitsPod = causeIn(message) !== undefined;
  // With no pod on its way, nothing will give the budget room.
  const isBarred = reason === 'DisruptionBudget' && !awaitsPod;
  const isChecked = reason === 'CheckFailing' || reason === 'PrometheusUnreachable';
  if (isBarred || isChecked || namesPodTrouble(message)) return heldUp(message);
  return { state: 'running', message, yieldsTo: awaitsPod || reason === 'Paused' ? [CRASH_LOOP] : [] };
}
