import { type BatchRelease, ROLLOUTS_WEBHOOK } from '../../api/batch-release/wire.js';
import { batchRelease } from '../../domain/batch-release/lifecycle.js';
import type { ReleaseResult } from '../../domain/batch-release/result.js';
import { defersToRollouts } from '../../domain/batch-release/rollouts.js';
import { cancel, type CancelContext, rollBack } from '../../domain/batch-release/steps/abort.js';
import { atStage } from '../../domain/batch-release/steps/at-stage.js';
import { advance, missDeadline, verify } from '../../domain/batch-release/steps/batch.js';
import { claim } from '../../domain/batch-release/steps/claim.js';
import { endStep } from '../../domain/batch-release/steps/context.js';
import { finalise } from '../../domain/batch-release/steps/finalise.js';
import type { ActivityContext } from '../engine/context.js';
import { defineStep, type Step } from '../engine/step.js';
import { format, model } from './model.js';

export const batchReleaseSteps = {
  claim: step('Preparing', claim),
  raise: step('Upgrading', verify),
  verify: step('Upgrading', verify),
  missDeadline: step('Upgrading', missDeadline),
  advance: step('Upgrading', advance),
  rollBack: step('Aborting', rollBack),
  finalise: step('Finalizing', finalise),
  /** No release is at this stage once its blocker is gone, so this only keeps the hold. */
  look: step('Blocked', () => endStep()),
  cancel: defineStep<CancelContext, ReleaseResult>({ ...format, observe: () => undefined }, cancel),
};

export type BatchReleaseSteps = typeof batchReleaseSteps;

function step(...rule: Parameters<typeof atStage>): Step<BatchRelease, ReleaseResult> {
  const run = defineStep(model, atStage(...rule));
  // Once a step, and not in the model's guard, which would ask at every pass.
  return async (context) =>
    (await standsDown(context)) ? { stage: 'Blocked', idle: true, reason: 'StandingDown' } : run(context);
}

async function standsDown(context: ActivityContext<BatchRelease>): Promise<boolean> {
  if (!(await defersToRollouts(context.kube, context.settings))) return false;
  const release = await context.read();
  if (!release || !batchRelease.hasWork(release)) return false;
  const message =
    `Leaving this release to Kruise Rollouts, since its MutatingWebhookConfiguration ${ROLLOUTS_WEBHOOK} exists. ` +
    'See --kruise-rollouts';
  await context.recordEvent({ type: 'Warning', reason: 'StandingDown', message });
  return true;
}
