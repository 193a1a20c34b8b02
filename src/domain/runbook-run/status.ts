import type { StepStatus, TargetStatus } from '../../api/runbook-run/schema.js';
import type { Status } from '../../api/runbook-run/wire.js';
import type { Spec } from '../../api/runbook/wire.js';
import type { Values } from '../runbook/parameters.js';
import type { Bindings } from '../runbook/placeholders.js';
import { type Planned, stepsOf } from '../runbook/plan.js';
import { type Work, workOf } from '../runbook/work.js';
import { titleOf } from './tasks.js';

// How to read a run's status, which is its whole record.

export const WAITING_FOR_APPROVAL = 'WaitingForApproval';
export const WAITING_FOR_WINDOW = 'WaitingForWindow';
/** Its request was made and has vanished. */
export const OUTCOME_UNKNOWN = 'OutcomeUnknown';

/** As it was frozen. */
export function runbookOf({ runbook }: Status): Spec {
  return (runbook ?? { steps: [] }) as Spec;
}

export function plannedStep(status: Status, name: string): Planned | undefined {
  return stepsOf(runbookOf(status)).find((step) => step.name === name);
}

export function bindingsOf(status: Status, target = ''): Bindings {
  return {
    params: (status.parameters ?? {}) as Values,
    target: runbookOf(status).forEach && target,
    run: status.runName,
  };
}

/** `undefined` for the undo of a release that states none. The run's start has checked that it can be read. */
export function workFor(status: Status, { name, target, isUndo }: StepStatus): Work | undefined {
  const planned = plannedStep(status, name);
  const action = isUndo ? planned?.undo : planned;
  return action && workOf(action, bindingsOf(status, target));
}

export function findTarget({ targets }: Status, name: string): TargetStatus | undefined {
  return targets?.find((target) => target.name === name);
}

export function stepsFor({ steps = [] }: Status, target: string): StepStatus[] {
  return steps.filter((entry) => (entry.target ?? '') === target);
}

export function findStep(
  status: Status,
  { step, target }: { step: string; target: string },
  isUndo = false,
): StepStatus | undefined {
  return stepsFor(status, target).find((entry) => entry.name === step && (entry.isUndo ?? false) === isUndo);
}

export function failedSteps(status: Status, target: string): StepStatus[] {
  return stepsFor(status, target).filter(({ phase }) => phase === 'Failed');
}

export function hasPassed({ phase }: StepStatus): boolean {
  return phase === 'Succeeded' || phase === 'Skipped';
}

export function hasEnded({ phase }: TargetStatus): boolean {
  return phase === 'Succeeded' || phase === 'Failed' || phase === 'Aborted';
}

export function titleOfStep({ name, target = '', isUndo }: StepStatus): string {
  return titleOf({ do: isUndo ? 'undo' : 'step', target, step: name });
}
