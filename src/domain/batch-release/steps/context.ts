import type { BatchRelease } from '../../../api/batch-release/wire.js';
import type { Change } from '../../../api/core/change.js';
import type { ChangeError, Decision as DecisionOf, Follow, StepContext } from '../../decision.js';
import type { Workload } from '../../workloads/workload.js';
import { isCondition } from '../condition.js';
import type { Controls } from '../controls.js';
import type { ObservedState } from '../observed.js';
import type { Plan } from '../plan.js';
import type { ReleaseResult } from '../result.js';
import type { State } from '../state.js';
import { nameOf, type Target } from '../target.js';

/** Longer than the quiet after which the watcher signals at once again, so no change falls between the two. */
const QUIET_MS = 1500;

export type Context = StepContext<BatchRelease, State, ObservedState>;

/** `atStage` saves the state before its changes and after them, and completes its result. */
export type Decision = Pick<DecisionOf<Context, never>, 'intent' | 'changes' | 'events'> & {
  result: Partial<ReleaseResult>;
  next?: 'again' | Follow;
  onError?: (error: ChangeError) => Decision | undefined;
};

export function endStep(result: Partial<ReleaseResult> = {}): Decision {
  return { result };
}

/** Makes the first of these sets of changes that is needed, and then reads again. */
export function again({ needs }: Context, ...candidates: Change[][]): Decision | undefined {
  const changes = candidates.find(needs);
  return changes && { changes, result: {}, next: 'again' };
}

/** The workload may move at any moment. If it does not, the next pass is `isQuiet`. */
export function follow({ watchTarget }: Workload, evenIfBusy = false): Decision {
  return { result: {}, next: { ...watchTarget, quietMs: QUIET_MS, evenIfBusy } };
}

/** What is observed of a release that has no blocker. */
export interface Validated extends ObservedState {
  target: Target;
  workload: Workload;
  plan: Plan;
  controls: Controls;
}

export function validated({ observed }: Context): Validated {
  const { target, workload, plan, controls } = observed;
  if (!target || !workload || isCondition(plan) || isCondition(controls)) {
    throw new Error('a release got past a blocker');
  }
  return { ...observed, target, workload, plan, controls };
}

/** Nothing is decided on a status that is older than the spec. */
export function awaitController({ state, observed: { target, workload }, isQuiet }: Context): Decision {
  if (!isQuiet && workload) return follow(workload);
  const message = `Waiting for the controller of ${target ? nameOf(target) : 'the workload'} to observe its spec`;
  state.condition = { reason: 'WaitingForWorkload', message };
  return endStep({ idle: true });
}
