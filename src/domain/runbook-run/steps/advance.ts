import { someOf } from '../../../api/core/names.js';
import { counted } from '../../../api/core/words.js';
import type { StepStatus } from '../../../api/runbook-run/schema.js';
import type { Status } from '../../../api/runbook-run/wire.js';
import type { Condition } from '../../conditions.js';
import { quoted } from '../../core/pod-cause.js';
import type { ChangeError } from '../../decision.js';
import { fewOf } from '../../events.js';
import { failed, HELD_UP } from '../actions/progress.js';
import {
  findTarget,
  hasEnded,
  runbookOf,
  titleOfStep,
  WAITING_FOR_APPROVAL,
  WAITING_FOR_WINDOW,
} from '../status.js';
import type { StepTask, Task } from '../tasks.js';
import { type Context, type Decision, RUNNING, stating } from './context.js';
import { failureOf, perform, type Performed, record, STEP_FAILED } from './perform.js';
import { heedSteering, heldSteps } from './steering.js';
import { close, decide, describeFailure } from './targets.js';

/** The reasons of a step that are also the run's, gravest first. */
const NOTABLE = ['TimedOut', HELD_UP, WAITING_FOR_APPROVAL, WAITING_FOR_WINDOW];

/** Serves all the branches of the workflow in one pass, since they share one status. */
export async function advance(step: Context, tasks: Task[]): Promise<Decision> {
  const { state, now } = step;
  const steering = heedSteering(step);
  // These come first, so that no target is begun before a failure has been counted.
  const rulings = tasks.map((task) => rule(state, task));
  const performed = await Promise.all(
    tasks.map(async (task, index) => rulings[index] ?? perform(step, task as StepTask)),
  );
  const pending = performed.flatMap((each) => each.pending ?? []);
  const events = fewOf([...steering, ...performed.flatMap((each) => each.events ?? [])]);
  const answers = performed.map(({ answer }) => answer);
  const decided = (): Decision & { state: Status } => {
    const decision = stating(step, conditionOf(state));
    return { ...decision, events, result: { ...decision.result, answers } };
  };
  // A step that has just failed may be the end of another's wait for its window.
  const hasFailed = events.some(({ reason }) => reason === STEP_FAILED);
  if (pending.length === 0) return { ...decided(), next: hasFailed ? 'again' : undefined };

  const intent = structuredClone(decided().state);
  for (const { entry, progress } of pending) {
    record(entry, progress, now);
    if (entry.request && progress.changes?.some((change) => change.do === 'create'))
      entry.request.isMade = true;
  }
  const onError = ({ isLasting, message, change }: ChangeError): Decision | undefined => {
    const culprit = pending.find(({ progress }) => progress.changes?.some((each) => each === change))?.entry;
    const entry = culprit && intent.steps?.[state.steps?.indexOf(culprit) ?? -1];
    if (!isLasting || !entry) return undefined;
    if (entry.stop) {
      entry.stop.refusal = quoted(message);
      return { ...decided(), state: intent, next: 'again' };
    }
    record(entry, failed('Refused', quoted(message)), now);
    return { ...decided(), state: intent, events: [...events, failureOf(entry)], next: 'again' };
  };
  return {
    ...decided(),
    intent,
    changes: pending.flatMap(({ progress }) => progress.changes ?? []),
    onError,
    next: 'again',
  };
}

/** For the tasks that are about a whole target. */
function rule(state: Status, task: Task): Performed | undefined {
  if (task.step !== undefined) return undefined;
  const target = findTarget(state, task.target);
  return { answer: target ? { decide, close }[task.do](state, target) : 'NotBegun' };
}

/** It also sets the phase. */
function conditionOf(state: Status): Condition {
  const { targets = [], steps = [] } = state;
  const [held] = heldSteps(state);
  const isUndoing = targets.some(({ phase }) => phase === 'Undoing');
  state.phase = held ? 'Held' : isUndoing ? 'Undoing' : 'Running';
  if (held)
    return {
      type: 'Stalled',
      reason: 'Held',
      message: `${describeFailure(held)}. Retry, skip, undo or abort the run`,
    };

  const active = steps.filter(({ phase, reason }) => phase === 'Running' || (phase === 'Pending' && reason));
  const [notable] = NOTABLE.flatMap((reason) => active.filter((entry) => entry.reason === reason));
  const shown: StepStatus | undefined = notable ?? (active.length === 1 ? active[0] : undefined);
  const doing = shown?.message
    ? `${titleOfStep(shown)}: ${shown.message}`
    : someOf(active.map(titleOfStep)) || 'Between steps';
  const count = runbookOf(state).forEach
    ? ` (${targets.filter(hasEnded).length} of ${counted(targets.length, 'target')} done)`
    : '';
  const usual = state.stop?.verb === 'abort' ? 'Aborting' : isUndoing ? 'Undoing' : RUNNING;
  const reason = notable?.reason ?? usual;
  return {
    type: reason === 'TimedOut' || reason === HELD_UP ? 'Stalled' : 'Reconciling',
    reason,
    message: doing + count,
  };
}
