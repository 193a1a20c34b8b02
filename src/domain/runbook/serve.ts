import { type Change, deletions, mark, type Reader } from '../../api/core/change.js';
import { byAge, isDeleting } from '../../api/core/meta.js';
import type { EventSpec } from '../../api/core/objects.js';
import { earliest, MINUTE, timestamp } from '../../api/core/time.js';
import { counted } from '../../api/core/words.js';
import { RUNBOOK_FIELD, type RunbookRun, runbookRuns, SCHEDULED_FOR } from '../../api/runbook-run/wire.js';
import { DEFAULT_HISTORY_LIMIT } from '../../api/runbook/schema.js';
import { type Runbook, RUNBOOK_GUARDS, type Status } from '../../api/runbook/wire.js';
import { type Condition, currentCondition, writeCondition } from '../conditions.js';
import type { Decision, StepContext } from '../decision.js';
import { lastBetween } from '../maintenance-window/cron.js';
import { whyUnchecked } from './guard.js';
import type { RunbookResult } from './lifecycle.js';
import { stepsOf } from './plan.js';
import { type DryRun, exampleTrial, shapeProblem, workProblem } from './problems.js';
import { readSchedule, type Schedule, scheduledName } from './schedule.js';

export type Context = StepContext<Runbook, Status, { reader: Reader; dryRun: DryRun }>;

/** A missing CRD or admission policy wakes nothing when it comes. */
const RECHECK_MS = 5 * MINUTE;
/** A run that has just ended stays for whoever follows it. */
const KEPT_FOR_MS = MINUTE;

/** Checks the Runbook, starts the run that is due, and prunes those that have ended. */
export async function serve(step: Context): Promise<Decision<Context, RunbookResult>> {
  const { object, state, observed, now } = step;
  const { metadata, spec } = object;
  const schedule = shapeProblem(spec) ?? readSchedule(spec);
  const mistake =
    typeof schedule === 'string'
      ? ({ type: 'Stalled', reason: 'InvalidRunbook', message: schedule } as const)
      : undefined;
  const problem = mistake ?? (await findProblem(step, typeof schedule === 'object' ? schedule : undefined));
  const selection = {
    namespace: metadata.namespace,
    preferably: { field: RUNBOOK_FIELD, is: metadata.name },
  };
  const runs = (await observed.reader.list(runbookRuns, selection)).filter(
    (run) => run.spec.runbook === metadata.name,
  );

  // One that its surroundings hold up keeps its schedule, so that each run fails where people see it.
  const active = typeof schedule === 'object' && !spec.schedule?.suspend ? schedule : undefined;
  const { changes, events } = active ? startIfDue(step, active, runs) : { changes: [], events: [] };
  const next = active?.after(now);
  state.nextScheduleTime = next === undefined ? undefined : timestamp(next);

  const pruning = prune(step, runs);
  const condition = problem ?? readiness(step);
  const until = earliest([next, pruning.until, problem && !mistake ? now + RECHECK_MS : undefined]);
  return {
    changes: [...changes, ...pruning.changes],
    events,
    state: { ...state, ...writeCondition(object, condition, now) },
    result: { stage: 'Serving', phase: condition.reason, message: condition.message, until },
  };
}

async function findProblem(
  { object, observed }: Context,
  schedule?: Schedule,
): Promise<Condition | undefined> {
  const message = await workProblem(
    object.spec,
    exampleTrial(object.spec, schedule?.values),
    observed.dryRun,
  );
  if (message) return { type: 'Stalled', reason: 'InvalidRunbook', message };
  const unchecked = await whyUnchecked(observed.reader, RUNBOOK_GUARDS.runbook, object);
  return unchecked
    ? { type: 'Stalled', reason: 'NotGuarded', message: `Its runs are refused: ${unchecked}` }
    : undefined;
}

/** Only a time that the status has announced is due, so that no edit of the cron starts a run for the past. */
function startIfDue(
  { object, state, now }: Context,
  schedule: Schedule,
  runs: RunbookRun[],
): { changes: Change[]; events: EventSpec[] } {
  const { namespace, name: runbook } = object.metadata;
  const first = Date.parse(state.nextScheduleTime ?? '');
  const due = first <= now ? lastBetween(schedule.after, first - 1, now) : undefined;
  if (due === undefined) return { changes: [], events: [] };
  const [time, name] = [timestamp(due), scheduledName(runbook, due)];
  const isMade = runs.some(({ metadata }) => metadata.name === name);
  const open = runs.find((run) => !run.status?.outcome);
  const overlap = open && `run ${open.metadata.name} has not ended`;
  const isLate = now - due > schedule.deadlineMs;
  const skipped = isMade ? undefined : isLate ? 'spec.schedule.startingDeadline has passed' : overlap;
  state.lastSchedule = skipped ? { time, skipped } : { time, run: name };
  if (skipped)
    return {
      changes: [],
      events: [{ type: 'Warning', reason: 'Skipped', message: `The run of ${time} is skipped: ${skipped}` }],
    };

  const manifest = {
    metadata: { namespace, name },
    spec: { runbook, parameters: object.spec.schedule?.parameters },
  };
  mark(manifest, 'annotations', { [SCHEDULED_FOR]: time });
  return {
    changes: isMade ? [] : [{ do: 'create', resource: runbookRuns, manifest }],
    events: [{ type: 'Normal', reason: 'Scheduled', message: `Started run ${name}` }],
  };
}

function prune({ object, now }: Context, runs: RunbookRun[]): { changes: Change[]; until?: number } {
  const ended = runs.filter((run) => run.status?.outcome && !isDeleting(run)).sort(byAge);
  const surplus = ended.slice(
    0,
    Math.max(ended.length - (object.spec.historyLimit ?? DEFAULT_HISTORY_LIMIT), 0),
  );
  const goesAt = ({ status }: RunbookRun): number => Date.parse(status?.completionTime ?? '') + KEPT_FOR_MS;
  const waiting = surplus.filter((run) => goesAt(run) > now);
  return {
    changes: deletions(
      runbookRuns,
      surplus.filter((run) => !waiting.includes(run)),
    ),
    until: earliest(waiting.map(goesAt)),
  };
}

function readiness({ object: { spec }, state: { nextScheduleTime, lastSchedule } }: Context): Condition {
  const skipped = lastSchedule?.skipped
    ? `. The run of ${lastSchedule.time} was skipped: ${lastSchedule.skipped}`
    : '';
  if (nextScheduleTime)
    return {
      type: 'Ready',
      reason: 'Scheduled',
      message: `The next run is at ${nextScheduleTime}${skipped}`,
    };
  if (spec.schedule) return { type: 'Ready', reason: 'Suspended', message: 'Its schedule is suspended' };
  return {
    type: 'Ready',
    reason: 'Accepted',
    message: `It has ${counted(stepsOf(spec).length, 'step')}, and can be run`,
  };
}

export function eventsOf(_: Runbook | undefined, after: Runbook): EventSpec[] {
  const condition = currentCondition(after);
  return condition?.type === 'Stalled' ? [{ ...condition, type: 'Warning' }] : [];
}
