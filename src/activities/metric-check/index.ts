import { MINUTE } from '../../api/core/time.js';
import type { MetricCheck } from '../../api/metric-check/wire.js';
import type { StepResult } from '../../api/request.js';
import { exampleIn } from '../../domain/checks/query.js';
import { type Condition, writeCondition } from '../../domain/conditions.js';
import { metricCheck } from '../../domain/metric-check/lifecycle.js';
import type { ActivityContext } from '../engine/context.js';
import { measure } from './measure.js';

interface Progress extends StepResult {
  stage: 'Usable' | 'Unusable' | 'Gone';
  until?: number;
}

/** Tries the query, so that a mistake shows when it is made and not when a release needs it. */
async function vet(context: ActivityContext<MetricCheck>): Promise<Progress> {
  const { kube, resource, ref, settings, now } = context;
  const check = await context.read();
  if (!check) return { stage: 'Gone' };
  if (!metricCheck.hasWork(check)) return { stage: 'Usable' };

  const result = await measure(check, exampleIn(ref.namespace), settings);
  const condition: Condition = Array.isArray(result)
    ? { type: 'Ready', reason: 'Accepted', message: 'Prometheus accepts the query' }
    : {
        type: result.verdict === 'InvalidCheck' ? 'Stalled' : 'Reconciling',
        reason: result.verdict,
        message: result.message,
      };
  const { type, reason, message } = condition;
  await kube.setStatus(resource, check, writeCondition(check, condition, now));
  if (type === 'Ready') return { stage: 'Usable', phase: reason, outcome: 'Succeeded' };
  await context.recordEvent({ type: 'Warning', reason, message });
  // The cause may also be in the operator's flags or in Prometheus, whose changes wake nothing.
  return { stage: 'Unusable', phase: reason, message, until: now + (type === 'Stalled' ? 10 : 1) * MINUTE };
}

export const metricCheckSteps = { vet };

export type MetricCheckSteps = typeof metricCheckSteps;
