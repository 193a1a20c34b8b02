import type { StepResult } from '../../api/request.js';
import { type Toy, TOY_FINALIZER } from '../../api/toy/wire.js';
import type { StepContext } from '../../domain/decision.js';
import { asItIs, type Model } from '../engine/model.js';
import { defineStep } from '../engine/step.js';

const model: Model<StepContext<Toy, Toy>, StepResult> = {
  ...asItIs<Toy>(),
  finalizer: TOY_FINALIZER,
  observe: () => undefined,
};

export const toySteps = {
  play: defineStep(model, ({ state }) => ({
    state: { ...state, status: { played: state.spec.sound } },
    result: { stage: 'Played', outcome: 'Succeeded' },
  })),
};
