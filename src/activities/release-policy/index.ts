import { govern } from '../../domain/release-policy/steps/govern.js';
import { retire } from '../../domain/release-policy/steps/retire.js';
import { defineStep } from '../engine/step.js';
import { model } from './model.js';

export const releasePolicySteps = { govern: defineStep(model, govern), retire: defineStep(model, retire) };

export type ReleasePolicySteps = typeof releasePolicySteps;
