import { exampleIn } from '../../domain/checks/query.js';
import { metricCheck } from '../../domain/metric-check/lifecycle.js';
import { type Context, eventsOf, vet, type VetResult } from '../../domain/metric-check/vet.js';
import { asItIs, conditionTransitions, type Model } from '../engine/model.js';
import { defineStep } from '../engine/step.js';
import { measure } from './measure.js';

const model: Model<Context, VetResult> = {
  ...asItIs(),
  guard: (check) => (metricCheck.hasWork(check) ? undefined : { result: { stage: 'Usable' } }),
  observe: (check, _, { ref, settings }) => measure(check, exampleIn(ref.namespace), settings),
  eventsOf,
  transitions: conditionTransitions(),
};

export const metricCheckSteps = { vet: defineStep(model, vet) };

export type MetricCheckSteps = typeof metricCheckSteps;
