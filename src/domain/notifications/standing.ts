import type { ConditionFields } from '../../api/conditions.js';
import type { KubeObject } from '../../api/core/meta.js';
import type { Standing } from '../../api/notifications/standing.js';
import type { Outcome, RequestKind } from '../../api/request.js';
import { currentCondition } from '../conditions.js';

const ENDINGS: Record<Outcome, Standing['state']> = {
  Succeeded: 'succeeded',
  Failed: 'failed',
  Aborted: 'failed',
  Cancelled: 'over',
  Deleted: 'over',
};

/** In the kind's own words, or else from its outcome and its conditions. */
export function standingOf<T extends KubeObject>(
  kind: RequestKind<T>,
  object: T & { status?: ConditionFields },
): Standing {
  const own = kind.standingOf?.(object);
  if (own) return own;
  const { outcome, message } = kind.summarise(object);
  if (outcome) return { state: ENDINGS[outcome], message };
  const condition = currentCondition(object);
  if (condition?.type === 'Stalled') return { state: 'stalled', reason: condition.reason, message };
  // What is long-lived has no start to tell of.
  return { state: kind.isLongLived ? 'waiting' : 'running', message };
}
