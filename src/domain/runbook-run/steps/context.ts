import type { Reader } from '../../../api/core/change.js';
import type { EventSpec } from '../../../api/core/objects.js';
import { timestamp } from '../../../api/core/time.js';
import type { RunbookRun, Status } from '../../../api/runbook-run/wire.js';
import type { Measure } from '../../checks/judgement.js';
import { type Condition, currentCondition, writeCondition } from '../../conditions.js';
import type { Decision as DecisionOf, StepContext } from '../../decision.js';
import type { DryRun } from '../../runbook/problems.js';
import { resultOf } from '../lifecycle.js';
import type { RunResult } from '../tasks.js';

interface Observed {
  /** A kind whose CRD is absent has no objects. */
  reader: Reader;
  dryRun: DryRun;
  measure: Measure;
  /** The end of the last outage. */
  watchingSince: () => Promise<number>;
}

export type Context = StepContext<RunbookRun, Status, Observed>;
export type Decision = DecisionOf<Context, RunResult>;

/** The usual reason, whose message changes with every step. */
export const RUNNING = 'Running';

export function stating({ object, state, now }: Context, condition: Condition): Decision & { state: Status } {
  const status = { ...state, ...writeCondition(object, condition, now) };
  return { state: status, result: resultOf({ ...object, status }) };
}

/** The next pass takes the finalizer off. */
export function end(
  step: Context,
  outcome: NonNullable<Status['outcome']>,
  reason: string,
  message: string,
): Decision {
  Object.assign(step.state, {
    phase: outcome,
    outcome,
    completionTime: timestamp(step.now),
    isClaiming: undefined,
  });
  return {
    ...stating(step, { type: outcome === 'Succeeded' ? 'Ready' : 'Stalled', reason, message }),
    next: 'again',
  };
}

export function eventsOf(before: RunbookRun | undefined, after: RunbookRun): EventSpec[] {
  const condition = currentCondition(after);
  if (!condition || [RUNNING, before && currentCondition(before)?.reason].includes(condition.reason))
    return [];
  return [
    {
      ...condition,
      type: condition.type === 'Stalled' ? 'Warning' : 'Normal',
      transition: after.status?.transition,
    },
  ];
}
