import { type BatchRelease, ROLLOUTS_WEBHOOK } from '../../api/batch-release/wire.js';
import { mutatingWebhooks } from '../../api/core/objects.js';
import { batchRelease } from '../../domain/batch-release/lifecycle.js';
import type { ReleaseResult } from '../../domain/batch-release/result.js';
import { defersToRollouts } from '../../domain/batch-release/rollouts.js';
import { cancel, type CancelContext, rollBack } from '../../domain/batch-release/steps/abort.js';
import { atStage, ifCompleted } from '../../domain/batch-release/steps/at-stage.js';
import { advance, missDeadline, verifyThenAdvance } from '../../domain/batch-release/steps/batch.js';
import { claim } from '../../domain/batch-release/steps/claim.js';
import { type Context, endStep } from '../../domain/batch-release/steps/context.js';
import { finalise } from '../../domain/batch-release/steps/finalise.js';
import type { Decision } from '../../domain/decision.js';
import type { ActivityContext } from '../engine/context.js';
import { lingerUntil } from '../engine/model.js';
import { defineStep, type Step } from '../engine/step.js';
import { format, model } from './model.js';

/** The workload's controllers go on for a moment after a batch is ready. */
const TRAILING_MS = 300;

export const batchReleaseSteps = {
  claim: step('Preparing', claim),
  raise: step('Upgrading', verifyThenAdvance),
  verify: step('Upgrading', verifyThenAdvance),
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
  return defineStep({ ...model, guard, continues, lingerMs }, atStage(...rule));
}

async function guard(
  release: BatchRelease,
  context: ActivityContext<BatchRelease>,
): Promise<Decision<Context, ReleaseResult> | undefined> {
  const mayDefer = batchRelease.hasWork(release) && context.mayHaveChanged(mutatingWebhooks.kind);
  if (!mayDefer || !(await defersToRollouts(context.kube, context.settings))) return ifCompleted(release);
  const message =
    `Leaving this release to Kruise Rollouts, since its MutatingWebhookConfiguration ${ROLLOUTS_WEBHOOK} exists. ` +
    'See --kruise-rollouts';
  return {
    events: [{ type: 'Warning', reason: 'StandingDown', message }],
    result: { stage: 'Blocked', idle: true, reason: 'StandingDown' },
  };
}

function continues({ stage, idle }: ReleaseResult): boolean {
  return !idle && ['Upgrading', 'Approved', 'Aborting', 'Finalizing'].includes(stage);
}

function lingerMs({ stage, deadline, recheckAt, soak }: ReleaseResult, now: number): number {
  if (['Verifying', 'Aborting', 'Finalizing'].includes(stage)) return lingerUntil(now, deadline, recheckAt);
  const isReady = ['Soaking', 'AwaitingApproval', 'Paused'].includes(stage);
  return isReady ? Math.min(TRAILING_MS, lingerUntil(now, soak?.until)) : 0;
}
