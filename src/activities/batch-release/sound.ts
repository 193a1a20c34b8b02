import type { Controls } from '../../domain/batch-release/controls.js';
import type { Plan } from '../../domain/batch-release/plan.js';
import { isSituation } from '../../domain/batch-release/condition.js';
import type { Facts } from '../../domain/batch-release/steering.js';
import { nameOf, type Target } from '../../domain/batch-release/target.js';
import type { Workload } from '../../domain/workloads/workload.js';
import type { Look } from './look.js';
import type { Verdict } from './step.js';

/** The facts of a release that met no obstacle. */
export interface Sound extends Facts {
  target: Target;
  workload: Workload;
  plan: Plan;
  controls: Controls;
}

export function sound({ facts }: Look): Sound {
  const { target, workload, plan, controls } = facts;
  if (!target || !workload || isSituation(plan) || isSituation(controls)) {
    throw new Error('a release got past an obstacle');
  }
  return { ...facts, target, workload, plan, controls };
}

/** Nothing is decided on a status that is older than the spec. */
export function awaitController({ state, facts: { target } }: Look, isQuiet: boolean): Verdict {
  if (!isQuiet) return 'stay';
  const message = `Waiting for the controller of ${target ? nameOf(target) : 'the workload'} to observe its spec`;
  state.situation = { reason: 'WaitingForWorkload', message };
  return { idle: true };
}
