import { DEFINITION_FINALIZER } from '../../api/ops-definition/wire.js';
import type { StepResult } from '../../api/request.js';
import { check, type Context } from '../../domain/ops-definition/check.js';
import { asItIs, type Model } from '../engine/model.js';
import { defineStep } from '../engine/step.js';

const model: Model<Context, StepResult> = {
  ...asItIs(),
  finalizer: DEFINITION_FINALIZER,
  observe: () => undefined,
  eventsOf: (_, { status }) =>
    status?.message ? [{ type: 'Warning', reason: 'Unavailable', message: status.message }] : [],
};

export const opsDefinitionSteps = { check: defineStep(model, check) };

export type OpsDefinitionSteps = typeof opsDefinitionSteps;
