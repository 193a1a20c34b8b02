import { LIMITS } from '../../../api/core/limits.js';
import type { StepStatus, TargetStatus } from '../../../api/runbook-run/schema.js';
import type { Status } from '../../../api/runbook-run/wire.js';
import { undoesOnFailure } from '../../runbook/plan.js';
import { failedSteps, hasEnded, OUTCOME_UNKNOWN, runbookOf, stepsFor, titleOfStep } from '../status.js';
import type { Verdict, Waiting } from '../tasks.js';

// One target's way through the runbook. A runbook with no `forEach` has one, with no name.

/** In a larger fleet the status would grow with every target, so it keeps only the first steps that went wrong. */
const LISTED_TARGETS = 10;
const LISTED_STEPS = 100;

/** Begins the target, unless too many have failed. */
export function open(state: Status, target: TargetStatus): Verdict | Waiting | undefined {
  if (target.phase !== 'Pending') return undefined;
  const failed = failedTargets(state);
  const lost = failed.filter(({ phase }) => phase !== 'Held');
  if (state.stop ?? lost.length > tolerated(state)) return 'NotBegun';
  if (failed.length > tolerated(state)) return { label: `${target.name} waits while the run is held` };
  target.phase = 'Running';
  return undefined;
}

/** After a group of steps that has not passed. */
export function decide(state: Status, target: TargetStatus): Verdict | Waiting {
  const failed = failedSteps(state, target.name);
  if (hasEnded(target)) return 'Stop';
  if (!target.ending && !state.stop && failed.length === 0) return 'Again';
  target.ending ??= endingOf(state, target, failed);
  if (!target.ending) {
    target.phase = 'Held';
    return { label: `Held at ${failed.map(titleOfStep).join(', ')}: retry, skip, undo or abort` };
  }
  target.phase = target.ending === 'Undo' ? 'Undoing' : 'Running';
  return target.ending;
}

function endingOf(state: Status, target: TargetStatus, failed: StepStatus[]): TargetStatus['ending'] {
  if (state.stop) return state.stop.verb === 'undo' ? 'Undo' : 'Stop';
  // Nobody knows what there is to undo.
  if (target.phase === 'Held' || failed.some(({ reason }) => reason === OUTCOME_UNKNOWN)) return undefined;
  if (undoesOnFailure(runbookOf(state))) return 'Undo';
  return failedTargets(state).length < tolerated(state) ? 'Stop' : undefined;
}

export function close(state: Status, target: TargetStatus): Verdict {
  if (hasEnded(target)) return 'Passed';
  const [own, failed] = [stepsFor(state, target.name), failedSteps(state, target.name)];
  const isAborted = state.stop?.verb === 'abort' && (target.ending ?? failed.length > 0);
  const hasFailed = target.ending !== undefined || failed.length > 0;
  target.phase = isAborted ? 'Aborted' : hasFailed ? 'Failed' : 'Succeeded';
  const ended = (state.targets ?? []).filter((each) => each !== target && hasEnded(each));
  const listed = ended.flatMap(({ name }) => stepsFor(state, name));
  // The outcome must still tell of an undo that has failed.
  const isBotched = (steps: StepStatus[]): boolean =>
    steps.some(({ isUndo, phase }) => isUndo && phase === 'Failed');
  const hasRoom = listed.length < LISTED_STEPS || (isBotched(own) && !isBotched(listed));
  const isLarge = (state.targets?.length ?? 0) > LISTED_TARGETS;
  const message = failed
    .map(describeFailure)
    .join('; ')
    .slice(0, hasRoom || !isLarge ? 2 * LIMITS.reasonCharacters : 100);
  target.message = message || undefined;

  const isNotable = ({ phase, override }: StepStatus): boolean =>
    phase !== 'Succeeded' || (override !== undefined && !listed.some((each) => each.override));
  const isKept = (entry: StepStatus): boolean =>
    entry.phase !== 'Pending' && (!isLarge || (hasRoom && isNotable(entry)));
  const dropped = own.filter((entry) => !isKept(entry));
  const names = dropped.flatMap(({ approvals = [] }) => approvals.map(({ by }) => by));
  target.approvedBy = names.length > 0 ? [...new Set(names)] : undefined;
  state.steps = state.steps?.filter((entry) => !dropped.includes(entry));
  return 'Passed';
}

export function describeFailure(entry: StepStatus): string {
  return `${titleOfStep(entry)} failed: ${entry.message ?? ''}`;
}

function failedTargets({ targets = [] }: Status): TargetStatus[] {
  return targets.filter(
    ({ phase, ending }) => ending !== undefined || phase === 'Held' || phase === 'Failed',
  );
}

function tolerated(state: Status): number {
  return runbookOf(state).forEach?.maxFailures ?? 0;
}
