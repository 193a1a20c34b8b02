import { type BatchRelease, batchReleases, RELEASE_FINALIZER } from '../../../api/batch-release/wire.js';
import { withoutFinalizer } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import type { ChangeError, Decide, Decision as DecisionOf } from '../../decision.js';
import { currentBatch } from '../batch.js';
import { discountOutages } from '../clock.js';
import { isCondition } from '../condition.js';
import { batchRelease, isCompleted } from '../lifecycle.js';
import type { Blocker } from '../observed.js';
import type { ReleaseResult, Stage } from '../result.js';
import { causeOf, type State } from '../state.js';
import { outcomeOf, readState } from '../status.js';
import { steer } from '../steering.js';
import { again, type Context, type Decision, endStep } from './context.js';
import { keepRoutes } from './routes.js';
import { keepStable, trimExcess } from './upkeep.js';

/** A release that has completed only needs its finalizer taken off, once it is deleted. */
export function ifCompleted(release: BatchRelease): DecisionOf<Context, ReleaseResult> | undefined {
  if (!isCompleted(release) && batchRelease.hasWork(release)) return undefined;
  const changes = isDeleting(release) ? withoutFinalizer(batchReleases, release, RELEASE_FINALIZER) : [];
  return { changes, result: completed(readState(release)) };
}

/** Heeds all that can happen to a release from outside, and applies the rule only if it is then still at this stage. */
export function atStage(
  stage: Stage,
  rule: (step: Context) => Decision | Promise<Decision>,
): Decide<Context, ReleaseResult> {
  return async (step) => {
    const { state, observed } = step;
    if (state.record.clock) await discountOutages(state.record.clock, observed);
    const blocker = steer(state, observed);
    let decision = (await keepRoutes(step)) ?? again(step, await keepStable(step));
    if (blocker) decision ??= keepHold(step, blocker);
    decision ??= stageOf(state) === stage ? await rule(step) : endStep();
    if (!blocker && decision.result.idle && wouldMoveOn(step))
      decision = { ...decision, result: {}, next: 'again' };
    return withState(step, decision);
  };
}

function withState(step: Context, decision: Decision): DecisionOf<Context, ReleaseResult> {
  const { state, object } = step;
  const onError = (error: ChangeError): DecisionOf<Context, ReleaseResult> | undefined => {
    const instead = decision.onError?.(error);
    return instead && withState(step, instead);
  };
  const saved = { ...decision, intent: decision.intent ?? (decision.changes && state), state, onError };
  if (state.phase !== 'Completed') return { ...saved, result: { ...resultOf(step), ...decision.result } };
  if (isDeleting(object)) return { ...saved, result: { stage: 'Finalizing' }, next: 'again' };
  return { ...saved, result: completed(state) };
}

/** What a rule has just settled, such as a rollback, may be what held the release back. Nothing would wake it for that. */
function wouldMoveOn({ state, observed }: Context): boolean {
  const ahead = structuredClone(state);
  steer(ahead, observed);
  return stageOf(ahead) !== stageOf(state);
}

function keepHold(step: Context, { condition, keep }: Blocker): Decision {
  const {
    state,
    observed: { workload },
  } = step;
  const { record } = state;
  state.condition = condition;
  // The deadline counts only time in which the release could act.
  if (record.clock) record.clock.unreadySince = undefined;
  const allowance = keep?.allowance && { ...keep.allowance, alreadyThere: state.noNeedUpdate };
  const holding = keep && workload && again(step, workload.hold(allowance), trimExcess(step));
  // It has yielded only once the workload has its own strategy back.
  const decision = holding
    ? { ...holding, intent: structuredClone(state) }
    : endStep({ stage: 'Blocked', idle: true });
  if (condition.reason === 'FieldConflict' && record.overrides) record.overrides.yielded = true;
  return decision;
}

/** Within a batch, only the step that verifies it can say more than `Upgrading`. */
function stageOf({ phase, record }: State): Stage {
  if (phase === 'Finalizing' || phase === 'Completed') return phase;
  if (record.abort) return 'Aborting';
  return phase === 'Preparing' ? phase : 'Upgrading';
}

function resultOf({ state, observed: { plan, workload } }: Context): ReleaseResult {
  const result: ReleaseResult = {
    stage: stageOf(state),
    phase: state.phase,
    reason: state.condition?.reason,
  };
  if (state.record.abort) return { ...result, outcome: 'Aborted', message: causeOf(state.record.abort) };
  if (state.phase !== 'Progressing' || !workload || isCondition(plan)) return result;
  const { title, desired } = currentBatch(state, plan, workload);
  return { ...result, batch: title, pods: desired, replicas: workload.replicas };
}

function completed(state: State): ReleaseResult {
  const { phase, condition, record } = state;
  const outcome = outcomeOf(state) ?? (record.abort ? 'Aborted' : 'Deleted');
  return {
    stage: 'Completed',
    phase,
    outcome,
    message: record.abort ? causeOf(record.abort) : condition?.message,
  };
}
