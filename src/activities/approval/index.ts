import { type ApprovalResult, type Context, judge, resultOf } from '../../domain/approval/judge.js';
import { approval } from '../../domain/approval/lifecycle.js';
import { lenientReader } from '../../kube/lenient-reader.js';
import { asItIs, conditionTransitions, type Model } from '../engine/model.js';
import { defineStep } from '../engine/step.js';

export const model: Model<Context, ApprovalResult> = {
  ...asItIs(),
  guard: (object) => (approval.hasWork(object) ? undefined : { result: resultOf(object) }),
  observe: (_, __, { kube }) => lenientReader(kube),
  transitions: conditionTransitions(),
};

export const approvalSteps = { judge: defineStep(model, judge) };

export type ApprovalSteps = typeof approvalSteps;
