import type { RunbookResult } from '../../domain/runbook/lifecycle.js';
import { type Context, eventsOf, serve } from '../../domain/runbook/serve.js';
import { lenientReader } from '../../kube/lenient-reader.js';
import { conditionTransitions, type Model } from '../engine/model.js';
import { defineStep } from '../engine/step.js';
import { dryRunIn } from './dry-run.js';

export const model: Model<Context, RunbookResult> = {
  load: ({ status }) => structuredClone(status ?? {}),
  store: (runbook, status) => ({ ...runbook, status }),
  observe: (_, __, { kube, ref }) => ({ reader: lenientReader(kube), dryRun: dryRunIn(kube, ref.namespace) }),
  eventsOf,
  transitions: conditionTransitions(),
};

export const runbookSteps = { serve: defineStep(model, serve) };

export type RunbookSteps = typeof runbookSteps;
