import type { EventSpec } from '../../api/core/objects.js';
import { MINUTE } from '../../api/core/time.js';
import type { MetricCheck } from '../../api/metric-check/wire.js';
import type { StepResult } from '../../api/request.js';
import type { NoResult, Sample } from '../checks/judgement.js';
import { type Condition, currentCondition, writeCondition } from '../conditions.js';
import type { Decision, StepContext } from '../decision.js';

export interface VetResult extends StepResult {
  stage: 'Usable' | 'Unusable' | 'Gone';
  until?: number;
}

/** What is observed is the answer to its query, for an example of a request. */
export type Context = StepContext<MetricCheck, MetricCheck, Sample[] | NoResult>;

/** Tries the query, so that a mistake shows when it is made and not when a release needs it. */
export function vet({ object, observed, now }: Context): Decision<Context, VetResult> {
  const condition = conditionOf(observed);
  const { type, reason: phase, message } = condition;
  const state = { ...object, status: writeCondition(object, condition, now) };
  if (type === 'Ready') return { state, result: { stage: 'Usable', phase, outcome: 'Succeeded' } };
  // The cause may also be in the operator's flags or in Prometheus, whose changes wake nothing.
  const until = now + (type === 'Stalled' ? 10 : 1) * MINUTE;
  return { state, result: { stage: 'Unusable', phase, message, until } };
}

function conditionOf(answer: Sample[] | NoResult): Condition {
  if (Array.isArray(answer))
    return { type: 'Ready', reason: 'Accepted', message: 'Prometheus accepts the query' };
  const { verdict: reason, message } = answer;
  return { type: reason === 'InvalidCheck' ? 'Stalled' : 'Reconciling', reason, message };
}

export function eventsOf(_: MetricCheck | undefined, after: MetricCheck): EventSpec[] {
  const condition = currentCondition(after);
  return condition && condition.type !== 'Ready' ? [{ ...condition, type: 'Warning' }] : [];
}
