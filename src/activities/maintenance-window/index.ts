import { type Context, show, type WindowResult } from '../../domain/maintenance-window/lifecycle.js';
import { asItIs, conditionTransitions, type Model } from '../engine/model.js';
import { defineStep } from '../engine/step.js';

const model: Model<Context, WindowResult> = {
  ...asItIs(),
  observe: () => undefined,
  transitions: conditionTransitions(),
};

export const maintenanceWindowSteps = { show: defineStep(model, show) };

export type MaintenanceWindowSteps = typeof maintenanceWindowSteps;
