import { expiresAt, resultOf } from '../../domain/workload-restart/lifecycle.js';
import { advance } from '../../domain/workload-restart/steps/advance.js';
import { begin } from '../../domain/workload-restart/steps/begin.js';
import { settle } from '../../domain/workload-restart/steps/settle.js';
import { defineExpiry, defineStep } from '../engine/step.js';
import { modelAt } from './model.js';

export const workloadRestartSteps = {
  begin: defineStep(modelAt('Pending'), begin),
  advance: defineStep(modelAt('Running'), advance),
  settle: defineStep(modelAt('Settling'), settle),
  expire: defineExpiry(expiresAt, resultOf),
};

export type WorkloadRestartSteps = typeof workloadRestartSteps;
