import { someOf } from '../../../api/core/names.js';
import { counted } from '../../../api/core/words.js';
import { closeReleases } from '../actions/releases.js';
import { runbookOf, titleOfStep } from '../status.js';
import { type Context, type Decision, end } from './context.js';
import { stoppedBy } from './steering.js';

export async function finish(step: Context): Promise<Decision> {
  const changes = await closeReleases(step);
  const ending = conclude(step);
  return { ...ending, changes, onError: ({ isLasting }) => (isLasting ? ending : undefined) };
}

/** A failure that `maxFailures` tolerates lets the others go on, and still fails the run. */
function conclude(step: Context): Decision {
  const { state } = step;
  const { targets = [], steps = [], stop } = state;
  const succeeded = targets.filter(({ phase }) => phase === 'Succeeded');
  const unbegun = targets.filter(({ phase }) => phase === 'Pending');
  const skipped = steps.filter(({ phase }) => phase === 'Skipped').map(titleOfStep);
  const fleet =
    runbookOf(state).forEach &&
    [
      `${succeeded.length} of ${counted(targets.length, 'target')} succeeded`,
      ...(unbegun.length > 0 ? [`${unbegun.length} not begun`] : []),
    ].join(', ');
  const sentences = (...parts: (string | false | undefined)[]): string =>
    [...parts, skipped.length > 0 && `Skipped: ${someOf(skipped)}`].filter(Boolean).join('. ');
  if (succeeded.length === targets.length)
    return end(
      step,
      'Succeeded',
      'Succeeded',
      sentences(
        fleet ?? (skipped.length > 0 ? 'The other steps have succeeded' : 'Every step has succeeded'),
      ),
    );

  const failure = targets.find(({ message }) => message)?.message;
  if (stop?.verb === 'abort')
    return end(step, 'Aborted', 'Aborted', sentences(stoppedBy(step), fleet, failure));
  const undone = targets.filter(({ ending }) => ending === 'Undo');
  const botched = steps.find(({ isUndo, phase }) => isUndo && phase === 'Failed');
  if (botched) {
    const cause = targets.find(({ name }) => name === (botched.target ?? ''))?.message;
    return end(step, 'Failed', 'UndoFailed', sentences(fleet, cause, 'The steps before it are not undone'));
  }
  if (undone.length === 0)
    return end(
      step,
      'Failed',
      stop ? 'Undone' : 'StepFailed',
      sentences(stop && stoppedBy(step), fleet, failure),
    );
  const which = fleet
    ? `The steps of ${someOf(undone.map(({ name }) => name))} are undone`
    : 'Its steps are undone';
  return end(
    step,
    'Failed',
    'Undone',
    sentences(stop && stoppedBy(step), fleet, failure, `${which}, as far as they have an undo`),
  );
}
