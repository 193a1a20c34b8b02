import { LIMITS } from '../../../api/core/limits.js';
import type { EventSpec } from '../../../api/core/objects.js';
import { earliest, formatDuration, HOUR, MINUTE, parseDuration, timestamp } from '../../../api/core/time.js';
import type { StepStatus, TargetStatus } from '../../../api/runbook-run/schema.js';
import { gateOf } from '../../maintenance-window/window.js';
import { fleetResourceOf, groupsOf, type Planned } from '../../runbook/plan.js';
import { act } from '../actions/index.js';
import { failed, type Progress } from '../actions/progress.js';
import {
  failedSteps,
  findStep,
  findTarget,
  hasEnded,
  hasPassed,
  OUTCOME_UNKNOWN,
  plannedStep,
  runbookOf,
  titleOfStep,
  WAITING_FOR_WINDOW,
  workFor,
} from '../status.js';
import { type StepTask, titleOf, type Verdict, type Waiting } from '../tasks.js';
import type { Context } from './context.js';
import { open } from './targets.js';

// One step of one target: its turn, its window, its action, and its time limit.

/** For an undo and for `finally`, so that a run which is ending does end. */
const CLEAN_UP_TIMEOUT_MS = HOUR;
/** How long such a step, or an abort, waits for a request that has been told to stop. */
const STOPS_WITHIN_MS = 2 * MINUTE;

export const STEP_FAILED = 'StepFailed';

export interface Performed {
  answer: Verdict | Waiting;
  events?: EventSpec[];
  /** What is yet to be written, and then to be recorded. */
  pending?: { entry: StepStatus; progress: Progress };
}

export async function perform(step: Context, task: StepTask): Promise<Performed> {
  const { state } = step;
  const target = findTarget(state, task.target);
  if (!target) return { answer: 'NotBegun' };
  const performed = await carryOn(step, task, target);
  // A last step has no next one to find that the run is undone.
  const isLast = groupsOf(runbookOf(state).steps)
    .at(-1)
    ?.some(({ name }) => name === task.step);
  const isOverruled = performed.answer === 'Passed' && task.do === 'step' && isLast && target.ending;
  return isOverruled ? { ...performed, answer: 'NotRun' } : performed;
}

async function carryOn(step: Context, task: StepTask, target: TargetStatus): Promise<Performed> {
  const { state, now } = step;
  const planned = plannedStep(state, task.step);
  const isUndo = task.do === 'undo';
  let entry = findStep(state, task, isUndo);
  if (entry && (hasPassed(entry) || entry.phase === 'Failed'))
    return { answer: hasPassed(entry) ? 'Passed' : 'Failed' };
  if (!planned || hasEnded(target)) return { answer: 'NotRun' };
  const isCleanUp = isUndo || planned.isFinal === true;
  const events: EventSpec[] = [];
  const findGate = async (): ReturnType<typeof gateOf> =>
    !isCleanUp && planned.window ? gateOf(step.observed.reader, step.object, planned.window, now) : undefined;

  // A release may wait long for its workload, and has not begun until its request is made.
  if (entry?.phase === 'Running' && planned.release && !entry.request && !entry.stop) {
    const gate = await findGate();
    if (gate && !gate.override) entry.phase = 'Pending';
  }
  if (entry?.phase !== 'Running') {
    const answer = open(state, target) ?? (isDue(step, task, target, planned) ? undefined : 'NotRun');
    if (entry) entry.reason = entry.message = undefined;
    if (answer) return { answer };
    if (!entry) {
      entry = {
        name: task.step,
        target: task.target || undefined,
        isUndo: isUndo || undefined,
        phase: 'Pending',
      };
      (state.steps ??= []).push(entry);
    }
    const gate = await findGate();
    if (gate && !gate.override) {
      Object.assign(entry, { reason: WAITING_FOR_WINDOW, message: gate.message });
      return {
        answer: { label: `${titleOf(task)}: wait for window ${planned.window ?? ''}`, until: gate.until },
      };
    }
    if (gate)
      events.push({
        type: 'Warning',
        reason: 'WindowOverridden',
        message: `${titleOf(task)} begins though ${gate.message}: ${gate.override ?? ''}`,
      });
    Object.assign(entry, {
      phase: 'Running',
      reason: undefined,
      message: undefined,
      override: gate?.override,
      since: now,
      startTime: timestamp(now),
    });
    const missing = !planned.isFinal && (await whyGone(step, target));
    if (missing) {
      const answer = record(entry, failed('TargetGone', missing), now);
      return { answer, events: [...events, failureOf(entry)] };
    }
  }

  const { progress, until } = await withinTime(step, entry, planned, isCleanUp);
  const waiting = {
    label: [titleOf(task), progress.label].filter(Boolean).join(': '),
    until: earliest([until, progress.until]),
    recheckAt: progress.recheckAt,
    workflowId: progress.workflowId,
  };
  if (progress.changes?.length) return { answer: waiting, events, pending: { entry, progress } };
  const answer = record(entry, progress, now) ?? waiting;
  return { answer, events: answer === 'Failed' ? [...events, failureOf(entry)] : events };
}

export function failureOf(entry: StepStatus): EventSpec {
  const message = `${titleOfStep(entry)}: ${entry.message ?? ''}`;
  return { type: 'Warning', reason: STEP_FAILED, message, occasion: String(entry.attempt) };
}

export function record<P extends Progress>(
  entry: StepStatus,
  progress: P,
  now: number,
): P extends { outcome: string } ? Verdict : Verdict | undefined;
export function record(
  entry: StepStatus,
  { outcome, reason, message }: Progress,
  now: number,
): Verdict | undefined {
  Object.assign(entry, { reason, message: message.slice(0, 2 * LIMITS.reasonCharacters) });
  if (!outcome) return undefined;
  Object.assign(entry, { phase: outcome, completionTime: timestamp(now) });
  entry.since = entry.stop = entry.workload = entry.checks = entry.passingSince = undefined;
  return outcome === 'Succeeded' ? 'Passed' : 'Failed';
}

function isDue({ state }: Context, task: StepTask, target: TargetStatus, { isFinal }: Planned): boolean {
  if (isFinal) return true;
  if (task.do === 'step')
    return !state.stop && !target.ending && failedSteps(state, target.name).length === 0;
  const { startTime, attempt } = findStep(state, task) ?? {};
  return state.stop?.verb !== 'abort' && (startTime ?? attempt) !== undefined;
}

/** Another object of the same name is not the one that was selected. */
async function whyGone(
  { object, state, observed }: Context,
  { name, uid }: TargetStatus,
): Promise<string | undefined> {
  const { forEach } = runbookOf(state);
  const resource = forEach && fleetResourceOf(forEach);
  if (
    !resource ||
    (await observed.reader.find(resource, { namespace: object.metadata.namespace, name, uid }))
  )
    return undefined;
  return `${resource.kind} ${name} has been deleted or replaced since the run began`;
}

/** The action has its say first, since we may only be late in seeing that it has ended. */
async function withinTime(
  step: Context,
  entry: StepStatus,
  planned: Planned,
  isCleanUp: boolean,
): Promise<{ progress: Progress; until?: number }> {
  const { state, now } = step;
  const limit = timeoutOf(step, entry, planned) ?? (isCleanUp ? CLEAN_UP_TIMEOUT_MS : Infinity);
  const deadline = (): number => (entry.since ?? now) + limit;
  let progress = await act(step, entry);
  if (!progress.outcome && now >= deadline() && !entry.stop) {
    // People could answer during an outage, so an approval gets only the time to count what they have sent.
    const spentMs = planned.approval && !entry.isUndo ? Math.max(limit - MINUTE, 0) : 0;
    entry.since = Math.max(entry.since ?? now, (await step.observed.watchingSince()) - spentMs);
  }

  // An abort also stops what cleans up, unless it is the abort that this cleans up after.
  const isAborted =
    state.stop?.verb === 'abort' && (!planned.isFinal || (entry.since ?? now) < state.stop.at);
  const isUndone = state.stop?.verb === 'undo' && !isCleanUp;
  const reason = isAborted ? 'Aborted' : isUndone ? 'Undone' : now >= deadline() ? 'TimedOut' : undefined;
  if (!progress.outcome && reason && !entry.stop) {
    entry.stop = { reason, at: now };
    progress = await act(step, entry);
  }
  const { stop } = entry;
  if (!stop) return { progress, until: limit < Infinity ? deadline() : undefined };

  const why = {
    TimedOut: `it took more than ${formatDuration(limit)}`,
    Aborted: 'the run was aborted',
    Undone: 'the run is undone',
  }[stop.reason];
  if (progress.outcome === 'Succeeded' && stop.reason !== 'TimedOut') return { progress };
  if (progress.reason === OUTCOME_UNKNOWN) return { progress };
  if (stop.refusal && !progress.outcome)
    progress = {
      ...progress,
      changes: [],
      isUnstoppable: true,
      message: `it cannot be stopped: ${stop.refusal}`,
    };
  // An undo must not begin beside a request that is still at work. An abort has nothing after it to protect.
  const givesUpAt =
    isAborted && progress.isUnstoppable
      ? now
      : isAborted || isCleanUp
        ? Math.max(stop.at, state.stop?.at ?? 0) + STOPS_WITHIN_MS
        : undefined;
  const message = `${why}; ${progress.message}`;
  if (progress.outcome ?? now >= (givesUpAt ?? Infinity)) return { progress: failed(stop.reason, message) };
  return {
    progress: { ...progress, reason: stop.reason, message, label: 'wait for it to stop' },
    until: givesUpAt,
  };
}

function timeoutOf({ state }: Context, entry: StepStatus, planned: Planned): number | undefined {
  const work = workFor(state, entry);
  const stated = entry.isUndo ? planned.undo?.timeout : planned.timeout;
  return earliest([
    stated === undefined ? undefined : parseDuration(stated),
    work?.do === 'approval' ? work.spec.timeout : undefined,
  ]);
}
