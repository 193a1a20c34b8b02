import type { MetricCheck } from '../../api/metric-check/wire.js';
import type { Standing } from '../../api/notifications/standing.js';
import { currentCondition } from '../conditions.js';

export function standingOf(check: MetricCheck): Standing {
  const { type = 'Ready', reason, message } = currentCondition(check) ?? {};
  // While Prometheus is away, a query that it has refused is no better.
  return type === 'Ready'
    ? { state: 'waiting' }
    : { state: 'stalled', reason, message, yieldsTo: ['InvalidCheck'] };
}
