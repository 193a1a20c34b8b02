import { type Standing, writeStanding } from '../../domain/conditions.js';
import { MINUTE } from '../../api/core/time.js';
import { metricCheck } from '../../domain/metric-check/lifecycle.js';
import { exampleIn } from '../../domain/checks/query.js';
import type { MetricCheck } from '../../api/metric-check/wire.js';
import type { Report } from '../../api/request.js';
import type { StepContext } from '../engine/context.js';
import { measure } from './measure.js';

interface Progress extends Report {
  stage: 'Usable' | 'Unusable' | 'Gone';
  until?: number;
}

/** Tries the query, so that a mistake shows when it is made and not when a release needs it. */
async function vet(context: StepContext<MetricCheck>): Promise<Progress> {
  const { kube, resource, ref, settings, now } = context;
  const check = await context.read();
  if (!check) return { stage: 'Gone' };
  if (!metricCheck.hasWork(check)) return { stage: 'Usable' };

  const result = await measure(check, exampleIn(ref.namespace), settings);
  const standing: Standing = Array.isArray(result)
    ? { is: 'Ready', reason: 'Accepted', message: 'Prometheus accepts the query' }
    : {
        is: result.verdict === 'InvalidCheck' ? 'Stalled' : 'Reconciling',
        reason: result.verdict,
        message: result.message,
      };
  const { is, reason, message } = standing;
  await kube.setStatus(resource, check, writeStanding(check, standing, now));
  if (is === 'Ready') return { stage: 'Usable', phase: reason, outcome: 'Succeeded' };
  await context.notify({ type: 'Warning', reason, message });
  // The cause may also be in the operator's flags or in Prometheus, whose changes wake nothing.
  return { stage: 'Unusable', phase: reason, message, until: now + (is === 'Stalled' ? 10 : 1) * MINUTE };
}

export const metricCheckSteps = { vet };

export type MetricCheckSteps = typeof metricCheckSteps;
