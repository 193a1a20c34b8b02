import type { BatchRelease } from '../../../api/batch-release/wire.js';
import type { ContainerRecreateRequest } from '../../../api/container-recreate/wire.js';
import type { Reader } from '../../../api/core/change.js';
import type { EventSpec, Pod } from '../../../api/core/objects.js';
import { timestamp } from '../../../api/core/time.js';
import type { Status, WorkloadRestart } from '../../../api/workload-restart/wire.js';
import type { Measure } from '../../checks/judgement.js';
import { type Condition, currentCondition, writeCondition } from '../../conditions.js';
import type { Decision as DecisionOf, StepContext } from '../../decision.js';
import type { Workload } from '../../workloads/workload.js';
import { deadlineOf, type RestartResult, resultOf } from '../lifecycle.js';
import type { Wait } from '../turn.js';

/** The usual reason, whose message changes with every pod. */
export const RESTARTING = 'Restarting';

interface Observed {
  reader: Reader;
  /** The workload, or why there is none. */
  workload: () => Promise<Workload | Wait>;
  /** Those that this restart has made, perhaps from a cache. */
  requests: () => Promise<ContainerRecreateRequest[]>;
  /** The pods that these restarts have asked for, and that are not through. */
  podsOf: (others: WorkloadRestart[]) => Promise<string[]>;
  /** Those of these pods that anyone is restarting, or whose stop has outlasted its request. */
  busyPods: (among: Pod[]) => Promise<string[]>;
  /** The open ones. */
  releases: (workload: Workload) => Promise<BatchRelease[]>;
  measure: Measure;
}

export type Context = StepContext<WorkloadRestart, Status, Observed>;
export type Decision = DecisionOf<Context, RestartResult>;

export function isOverdue({ object, now }: Context): boolean {
  return now >= (deadlineOf(object) ?? Infinity);
}

/** Says what it waits for, unless its time is up. */
export function wait(step: Context, { reason, message, until }: Wait): Decision {
  if (isOverdue(step))
    return fail(step, 'DeadlineExceeded', `spec.activeDeadlineSeconds ran out. ${message}`);
  return stating(
    step,
    { type: reason === 'InvalidCheck' ? 'Stalled' : 'Reconciling', reason, message },
    until,
  );
}

export function fail(step: Context, reason: string, message: string): Decision {
  Object.assign(step.state, { phase: 'Failed', outcome: 'Failed', completionTime: timestamp(step.now) });
  return stating(step, { type: 'Stalled', reason, message });
}

export function succeed(step: Context, message: string): Decision {
  Object.assign(step.state, {
    phase: 'Succeeded',
    outcome: 'Succeeded',
    completionTime: timestamp(step.now),
  });
  return stating(step, { type: 'Ready', reason: 'Restarted', message });
}

function stating({ object, state, now }: Context, condition: Condition, until?: number): Decision {
  const status = { ...state, ...writeCondition(object, condition, now) };
  return { state: status, result: resultOf({ ...object, status }, until) };
}

export function eventsOf(before: WorkloadRestart | undefined, after: WorkloadRestart): EventSpec[] {
  const condition = currentCondition(after);
  if (!condition || [RESTARTING, before && currentCondition(before)?.reason].includes(condition.reason))
    return [];
  return [{ ...condition, type: condition.type === 'Stalled' ? 'Warning' : 'Normal' }];
}
