import { hasFinalizer, isDeleting } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import { OVERRIDE_WINDOW } from '../../api/maintenance-window/wire.js';
import type { Standing } from '../../api/notifications/standing.js';
import { type RequestKind, type Summary, UNSEEN } from '../../api/request.js';
import { RUN_LABEL, type RunbookRun, runbookRuns, SCHEDULED_FOR, Steer } from '../../api/runbook-run/wire.js';
import { currentCondition } from '../conditions.js';
import { expiryOf, isTtl } from '../core/expiry.js';
import { stepsOf } from '../runbook/plan.js';
import { hasEnded, hasPassed, runbookOf, titleOfStep, WAITING_FOR_APPROVAL } from './status.js';
import type { RunResult } from './tasks.js';

export const runbookRun: RequestKind<RunbookRun> = {
  resource: runbookRuns,
  workflowType: 'runbookRun',
  annotations: [...Object.values(Steer), OVERRIDE_WINDOW, SCHEDULED_FOR],
  hasWork: (run) => hasFinalizer(run, RUN_LABEL) || isOpen(run) || expiresAt(run) !== undefined,
  targetOf: ({ spec }) => `Runbook/${spec.runbook}`,
  summarise,
  standingOf,
  hasTtl: ({ spec }) => isTtl(spec.ttlSecondsAfterFinished),
};

/** A run that is deleted goes on to its `finally`, and keeps its locks until then. */
export function isOpen(run: RunbookRun): boolean {
  return !run.status?.outcome && (!isDeleting(run) || hasFinalizer(run, RUN_LABEL));
}

export function expiresAt(run: RunbookRun): number | undefined {
  return isDeleting(run)
    ? undefined
    : expiryOf(run, run.status?.completionTime, run.spec.ttlSecondsAfterFinished);
}

export function resultOf(run: RunbookRun): RunResult {
  const { phase = 'Pending', outcome } = run.status ?? {};
  const common = { phase, message: currentCondition(run)?.message };
  if (isOpen(run)) return { stage: phase === 'Pending' ? phase : 'Running', ...common };
  return { stage: 'Over', ...common, outcome: outcome ?? 'Deleted', until: expiresAt(run) };
}

function summarise(run: RunbookRun): Summary {
  const { spec, status = {} } = run;
  const { phase = 'Pending', outcome, targets = [], steps = [] } = status;
  const runbook = runbookOf(status);
  const progress = runbook.forEach
    ? { done: targets.filter(hasEnded).length, total: targets.length }
    : {
        done: steps.filter((step) => hasPassed(step) && !step.isUndo).length,
        total: stepsOf(runbook).length,
      };
  const values = Object.entries(status.parameters ?? spec.parameters ?? {});
  return {
    title: `Run ${spec.runbook}`,
    change:
      someOf(values.map(([name, value]) => `${name}=${JSON.stringify(value).slice(0, 60)}`)) || undefined,
    phase,
    progress: progress.total > 0 ? progress : undefined,
    message: currentCondition(run)?.message ?? UNSEEN,
    outcome,
  };
}

function standingOf(run: RunbookRun): Standing {
  const { phase = 'Pending', steps = [], outcome } = run.status ?? {};
  const { type, reason, message } = currentCondition(run) ?? {};
  const command = (verb: string): string => `sandglass ${verb} run/${run.metadata.name}`;
  if (outcome === 'Succeeded') return { state: 'succeeded', message, mendsTarget: true };
  if (outcome) return { state: reason === 'Undone' ? 'rolled-back' : 'failed', reason, message };
  if (!isOpen(run)) return { state: 'over' };
  if (phase === 'Pending') return { state: 'waiting', message };

  const retries = steps.map(({ attempt = 0 }) => attempt);
  const attempt = String(Math.max(0, ...retries));
  if (type === 'Stalled')
    return {
      state: 'stalled',
      reason,
      attempt,
      message,
      next: phase === 'Held' ? command('retry') : undefined,
    };
  const asking = steps.findLast((step) => step.phase === 'Running' && step.reason === WAITING_FOR_APPROVAL);
  return asking
    ? {
        state: 'needs-approval',
        reason: titleOfStep(asking),
        attempt,
        message: asking.message,
        next: command('approve'),
      }
    : { state: 'running', attempt, message };
}
