import { expiresAt, isFinal, resultOfEnded, stageOf } from '../../domain/ops-request/lifecycle.js';
import type { OpsResult } from '../../domain/ops-request/result.js';
import { call } from '../../domain/ops-request/steps/call.js';
import { exclude } from '../../domain/ops-request/steps/exclusion.js';
import { cancel, finish } from '../../domain/ops-request/steps/finish.js';
import { act, follow } from '../../domain/ops-request/steps/follow.js';
import { queue, snapshot, validate } from '../../domain/ops-request/steps/pending.js';
import { rollBack, write } from '../../domain/ops-request/steps/write.js';
import { defineExpiry, defineStep } from '../engine/step.js';
import { model, requestModel } from './model.js';

export const opsRequestSteps = {
  validate: defineStep(model, validate),
  queue: defineStep(model, queue),
  snapshot: defineStep(model, snapshot),
  write: defineStep(model, write),
  call: defineStep(model, call),
  follow: defineStep(model, follow),
  act: defineStep(model, act),
  rollBack: defineStep(model, rollBack),
  finish: defineStep(requestModel, finish),
  expire: defineExpiry(expiresAt, (request): OpsResult =>
    isFinal(request) ? resultOfEnded(request) : { stage: stageOf(request) },
  ),
  cancel: defineStep(requestModel, cancel),
};

export type OpsRequestSteps = typeof opsRequestSteps;

export const legacyOpsRequestSteps: OpsRequestSteps = {
  ...opsRequestSteps,
  queue: defineStep(model, exclude),
};
