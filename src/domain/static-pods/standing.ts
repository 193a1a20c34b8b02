import type { Summary } from '../../api/request.js';
import type { Standing } from '../../api/notifications/standing.js';
import { CRASH_LOOP, heldUp } from '../core/trouble.js';

export function standingOf({ phase, message }: Summary, next?: string): Standing {
  if (phase === 'Unmanaged') return { state: 'over' };
  // A container's last words may be the end of its log, of any number of lines.
  if (phase === 'Degraded')
    return { ...heldUp(message?.replace(/( is terminated: \w*): .*/s, '$1'), phase), next };
  return { state: 'waiting', yieldsTo: phase === 'Healthy' ? [] : [CRASH_LOOP] };
}
