import type { Standing } from '../../api/notifications/standing.js';
import type { OpsDefinition } from '../../api/ops-definition/wire.js';

export function standingOf({ metadata, status }: OpsDefinition): Standing {
  if (status?.phase !== 'Unavailable') return { state: 'waiting' };
  const next = `kubectl describe opsdefinition ${metadata.name}`;
  return { state: 'stalled', reason: status.phase, message: status.message, next };
}
