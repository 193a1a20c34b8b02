import { withoutFinalizer } from '../../api/core/change.js';
import { RUN_LABEL, runbookRuns } from '../../api/runbook-run/wire.js';
import { expiresAt, isOpen, resultOf } from '../../domain/runbook-run/lifecycle.js';
import { advance } from '../../domain/runbook-run/steps/advance.js';
import { begin } from '../../domain/runbook-run/steps/begin.js';
import { type Context, eventsOf } from '../../domain/runbook-run/steps/context.js';
import { finish } from '../../domain/runbook-run/steps/finish.js';
import { cancel } from '../../domain/runbook-run/steps/steering.js';
import type { RunResult } from '../../domain/runbook-run/tasks.js';
import { lenientReader } from '../../kube/lenient-reader.js';
import { conditionTransitions, type Model } from '../engine/model.js';
import { defineExpiry, defineStep } from '../engine/step.js';
import { runChecks } from '../metric-check/measure.js';
import { dryRunIn } from '../runbook/dry-run.js';

export const model: Model<Context, RunResult> = {
  guard: (run) =>
    isOpen(run)
      ? undefined
      : { changes: withoutFinalizer(runbookRuns, run, RUN_LABEL), result: resultOf(run) },
  finalizer: RUN_LABEL,
  load: ({ status }) => ({ phase: 'Pending', ...structuredClone(status) }),
  store: (run, status) => ({ ...run, status }),
  observe: (_, __, context) => ({
    reader: lenientReader(context.kube),
    dryRun: dryRunIn(context.kube, context.ref.namespace),
    measure: (round) => runChecks(context, round),
    watchingSince: context.watchingSince,
  }),
  eventsOf,
  transitions: conditionTransitions(),
};

export const runbookRunSteps = {
  begin: defineStep(model, begin),
  advance: defineStep(model, advance),
  finish: defineStep(model, finish),
  expire: defineExpiry(expiresAt, resultOf),
  cancel: defineStep(model, cancel),
};

export type RunbookRunSteps = typeof runbookRunSteps;
