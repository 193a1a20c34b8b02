import { matchChoice } from '../../../api/core/annotations.js';
import { actionsOf, attribution } from '../../../api/core/audit.js';
import { annotate } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import type { EventSpec } from '../../../api/core/objects.js';
import type { StepStatus, TargetStatus } from '../../../api/runbook-run/schema.js';
import { type RunbookRun, runbookRuns, type Status, Steer } from '../../../api/runbook-run/wire.js';
import { groupsOf } from '../../runbook/plan.js';
import { resultOf } from '../lifecycle.js';
import {
  failedSteps,
  hasEnded,
  hasPassed,
  plannedStep,
  runbookOf,
  stepsFor,
  titleOfStep,
} from '../status.js';
import type { Context, Decision } from './context.js';

type Verb = 'retry' | 'skip' | 'undo';

export function asksToAbort(run: RunbookRun): boolean {
  return (
    isDeleting(run) ||
    matchChoice(['true', 'yes', 'on', '1'], run.metadata.annotations?.[Steer.abort] ?? '') !== undefined
  );
}

/** Whether its annotation has a value that the operator has yet to act on. */
export function isAsked({ metadata, status }: RunbookRun, verb: Verb): boolean {
  const value = metadata.annotations?.[Steer[verb]];
  return value !== undefined && value.slice(0, 100) !== status?.observedSteering?.[verb];
}

/** The failed steps of the targets that are held. */
export function heldSteps(status: Status): StepStatus[] {
  return (status.targets ?? []).flatMap(({ name, phase }) =>
    phase === 'Held' ? failedSteps(status, name) : [],
  );
}

/** Why this verb can do nothing now, as a clause. */
export function refusalOf(status: Status, verb: Verb): string | undefined {
  if (status.stop) return `the run is already being ${status.stop.verb === 'abort' ? 'aborted' : 'undone'}`;
  if (verb === 'undo')
    return status.targets && undoable(status).length === 0 ? 'its steps are over' : undefined;
  const held = heldSteps(status);
  if (held.length === 0) return 'the run is not held';
  const approval = verb === 'skip' && held.find(({ name }) => plannedStep(status, name)?.approval);
  return approval
    ? `${titleOfStep(approval)} is an approval, which only approvers can pass. Retry it to ask again`
    : undefined;
}

/** Each value acts once, when it is first seen, so none is left to act on a later failure. */
export function heedSteering({ object: run, state, now }: Context): EventSpec[] {
  const events: EventSpec[] = [];
  if (asksToAbort(run) && state.stop?.verb !== 'abort') state.stop = { verb: 'abort', at: now };
  for (const verb of (['undo', 'retry', 'skip'] as const).filter((each) => isAsked(run, each))) {
    const occasion = run.metadata.annotations?.[Steer[verb]]?.slice(0, 100) ?? '';
    state.observedSteering = { ...state.observedSteering, [verb]: occasion };
    const refusal = refusalOf(state, verb);
    if (refusal)
      events.push({
        type: 'Warning',
        reason: 'SteeringIgnored',
        message: `Cannot ${verb}: ${refusal}`,
        occasion,
      });
    else if (verb === 'undo') undo(state, now);
    else goOn(state, verb);
  }
  return events;
}

function undo(state: Status, now: number): void {
  for (const target of undoable(state)) if (target.phase !== 'Pending') target.ending = 'Undo';
  state.stop = { verb: 'undo', at: now };
}

/** The targets whose steps have neither all passed nor been given up. */
function undoable(status: Status): TargetStatus[] {
  const names = groupsOf(runbookOf(status).steps)
    .flat()
    .map(({ name }) => name);
  return (status.targets ?? []).filter((target) => {
    const passed = stepsFor(status, target.name).filter(
      (entry) => hasPassed(entry) && names.includes(entry.name),
    );
    return !hasEnded(target) && !target.ending && passed.length < names.length;
  });
}

function goOn(state: Status, verb: 'retry' | 'skip'): void {
  const held = heldSteps(state);
  state.steps = state.steps?.map((entry) => {
    if (!held.includes(entry)) return entry;
    const { name, target, attempt = 0, formerImages } = entry;
    return verb === 'skip'
      ? { ...entry, phase: 'Skipped' }
      : { name, target, formerImages, attempt: attempt + 1, phase: 'Pending' };
  });
  for (const target of state.targets ?? []) if (target.phase === 'Held') target.phase = 'Running';
}

/** "It was aborted by alice: wrong night" */
export function stoppedBy({ object: run, state }: Context): string {
  const verb = state.stop?.verb;
  const action = actionsOf(run).findLast(
    (each) => each.verb === verb || (verb === 'abort' && each.verb === 'cancel'),
  );
  if (isDeleting(run) && !action) return 'It was deleted';
  return `It was ${verb === 'abort' ? 'aborted' : 'undone'}${attribution(action)}`;
}

/** Cancelling the workflow sets the annotation, so that the abort is on the object and outlives the run. */
export function cancel({ object: run }: Context): Decision {
  return { changes: annotate(runbookRuns, run, { [Steer.abort]: 'true' }), result: resultOf(run) };
}
