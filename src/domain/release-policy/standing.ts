import { isDeleting } from '../../api/core/meta.js';
import type { ReleasePolicy } from '../../api/release-policy/wire.js';
import type { Standing } from '../../api/notifications/standing.js';
import { currentCondition } from '../conditions.js';
import { CRASH_LOOP, heldUp, namesPodTrouble } from '../core/trouble.js';

/** Its releases speak for it. It speaks only of its own trouble, and of a return that took no release. */
export function standingOf(policy: ReleasePolicy): Standing {
  if (isDeleting(policy)) return { state: 'over' };
  const { activeRelease, stableRevision, currentRevision, history = [] } = policy.status ?? {};
  const { type, reason, message } = currentCondition(policy) ?? {};
  if (reason === 'InvalidPolicy') return { state: 'stalled', reason, message };
  if (activeRelease !== undefined || reason === 'Rejected') return { state: 'waiting' };

  const [latest] = history;
  const attempt = latest && `${latest.release ?? latest.revision}/${latest.time}`;
  if (reason === 'FieldConflict') {
    const next = `sandglass retry policy/${policy.metadata.name}`;
    return { state: 'stalled', reason, message, next };
  }
  if (type === 'Stalled' || reason === 'WorkloadNotFound') return { state: 'stalled', reason, message };
  if (type === 'Reconciling' && namesPodTrouble(message)) return { ...heldUp(message), attempt };
  if (type !== 'Ready') return { state: 'waiting', attempt, yieldsTo: [CRASH_LOOP, 'Returned'] };
  if (!latest || latest.outcome === 'Promoted') return { state: 'waiting' };
  if (currentRevision !== stableRevision) return { state: 'waiting', attempt, yieldsTo: ['Returned'] };
  return { state: 'succeeded', reason: 'Returned', attempt, message, mendsTarget: true };
}
