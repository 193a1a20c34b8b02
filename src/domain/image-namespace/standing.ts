import { isDeleting } from '../../api/core/meta.js';
import type { ImageNamespace } from '../../api/image-namespace/wire.js';
import type { Standing } from '../../api/notifications/standing.js';

/** Its status has a `message` only in trouble, and the sentence in `reason`. A lock is a person's choice. */
export function standingOf(object: ImageNamespace): Standing {
  const { phase, message, reason } = object.status ?? {};
  if (phase === 'Terminating' && message)
    return { state: 'stalled', reason: 'NotDeletable', message: reason };
  if (isDeleting(object)) return { state: 'over' };
  if (phase !== 'Failed') return { state: 'waiting' };
  const next = `sandglass retry imn/${object.metadata.name}`;
  return { state: 'stalled', reason: phase, message: reason, next };
}
