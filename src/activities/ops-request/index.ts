import type { OpsRequest } from '../../api/ops-request/wire.js';
import type { Decide } from '../../domain/decision.js';
import { expiresAt, isFinal, resultOfEnded, stageOf } from '../../domain/ops-request/lifecycle.js';
import { milestoneOf, type OpsResult } from '../../domain/ops-request/result.js';
import { call } from '../../domain/ops-request/steps/call.js';
import type { Context } from '../../domain/ops-request/steps/context.js';
import { exclude } from '../../domain/ops-request/steps/exclusion.js';
import { cancel, finish } from '../../domain/ops-request/steps/finish.js';
import { act, follow } from '../../domain/ops-request/steps/follow.js';
import { queue, snapshot, validate } from '../../domain/ops-request/steps/pending.js';
import { rollBack, write } from '../../domain/ops-request/steps/write.js';
import { lingerUntil, type Model } from '../engine/model.js';
import { defineExpiry, defineStep, type Step } from '../engine/step.js';
import { model, requestModel } from './model.js';

type Rule = Decide<Context, OpsResult>;

const stepping: Model<Context, OpsResult> = {
  ...model,
  continues: ({ stage, waitingFor }) => waitingFor === undefined && stage !== 'Settled',
};

/** The timeline has a row for each item that is done. */
const following: Model<Context, OpsResult> = {
  ...model,
  continues: (result, first) =>
    result.stage !== 'Settled' &&
    (result.waitingFor === undefined || (result.done !== first.done && result.done !== result.total)),
  lingerMs: (result, now) =>
    milestoneOf(result) === undefined && result.waitingFor ? lingerUntil(now, result.until) : 0,
};

export const opsRequestSteps = {
  ...stepsUntilStart(queue),
  write: defineStep(stepping, write),
  call: defineStep(stepping, call),
  follow: defineStep(following, follow),
  act: defineStep(stepping, act),
  rollBack: defineStep(stepping, rollBack),
  finish: defineStep(requestModel, finish),
  expire: defineExpiry(expiresAt, (request): OpsResult =>
    isFinal(request) ? resultOfEnded(request) : { stage: stageOf(request) },
  ),
  cancel: defineStep(requestModel, cancel),
};

export type OpsRequestSteps = typeof opsRequestSteps;

export const legacyOpsRequestSteps: OpsRequestSteps = { ...opsRequestSteps, ...stepsUntilStart(exclude) };

/** Each goes on with the next for as long as there is nothing to wait for. */
function stepsUntilStart(join: Rule): Record<'validate' | 'queue' | 'snapshot', Step<OpsRequest, OpsResult>> {
  const fromQueue = goingOn(join, 'Cleared', snapshot);
  return {
    validate: defineStep(stepping, goingOn(validate, 'Valid', fromQueue)),
    queue: defineStep(stepping, fromQueue),
    snapshot: defineStep(stepping, snapshot),
  };
}

function goingOn(rule: Rule, stage: OpsResult['stage'], then: Rule): Rule {
  return async (step) => {
    const decision = await rule(step);
    const { next, result } = decision;
    if (typeof next === 'function') return { ...decision, next: goingOn(next, stage, then) };
    return next === undefined && result.stage === stage ? { ...decision, next: then } : decision;
  };
}
