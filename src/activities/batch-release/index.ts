import { cancel, rollBack } from './abort.js';
import { advance, missDeadline, verify } from './batch.js';
import { claim } from './claim.js';
import { finalise } from './finalise.js';
import { stepFactory } from './step.js';

const step = stepFactory();

export const batchReleaseSteps = {
  claim: step('Preparing', claim),
  raise: step('Upgrading', verify),
  verify: step('Upgrading', verify),
  missDeadline: step('Upgrading', missDeadline),
  advance: step('Upgrading', advance),
  rollBack: step('Aborting', rollBack),
  finalise: step('Finalizing', finalise),
  /** No release is at this stage once its obstacle is gone, so this only looks and keeps the hold. */
  look: step('Blocked', () => Promise.resolve({})),
  cancel,
};

export type BatchReleaseSteps = typeof batchReleaseSteps;
