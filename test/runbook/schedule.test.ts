import assert from 'node:assert/strict';
import { isObjectName } from '../../src/api/core/names.js';
import { DAY, HOUR, MINUTE, SECOND, timestamp } from '../../src/api/core/time.js';
import { type RunbookRun, runbookRuns, SCHEDULED_FOR } from '../../src/api/runbook-run/wire.js';
import type { Spec } from '../../src/api/runbook/wire.js';
import { scheduledName } from '../../src/domain/runbook/schedule.js';
import { serve } from '../../src/domain/runbook/serve.js';
import { contextOf, named, NOON } from './paper.js';

interface Given {
  /** Default: noon, which the status has announced. */
  now?: number;
  isNew?: true;
  /** Default: every noon. */
  schedule?: Partial<Spec['schedule']>;
  spec?: Partial<Spec>;
  runs?: RunbookRun[];
}

const TODAY = 'night-203006051200';

function run(name: string, endedAt?: number, runbook = 'night'): RunbookRun {
  const metadata = named(name, { creationTimestamp: timestamp((endedAt ?? NOON) - HOUR) });
  const status =
    endedAt === undefined ? {} : ({ outcome: 'Failed', completionTime: timestamp(endedAt) } as const);
  return { metadata, spec: { runbook }, status };
}

function served({ now = NOON, isNew, schedule, spec, runs = [] }: Given) {
  const runbook = {
    metadata: named('night'),
    spec: { steps: [{ name: 'a', sleep: '1s' }], schedule: { cron: '0 12 * * *', ...schedule }, ...spec },
  };
  const status = isNew ? {} : { nextScheduleTime: timestamp(NOON) };
  return serve(
    contextOf(
      runbook,
      status,
      runs.map((each) => [runbookRuns, each]),
      now,
    ),
  );
}

describe('a schedule', () => {
  const LATE = 'spec.schedule.startingDeadline has passed';
  const cases: Record<string, [Given, { starts?: string; skips?: [number, string]; next?: number }]> = {
    'starts nothing before its time': [{ now: NOON - 1 }, { next: NOON }],
    'starts a run at its time, named after that': [{}, { starts: TODAY, next: NOON + DAY }],
    'starts nothing for a time before it was applied': [
      { now: NOON + SECOND, isNew: true },
      { next: NOON + DAY },
    ],
    'starts a run an hour late': [{ now: NOON + HOUR }, { starts: TODAY, next: NOON + DAY }],
    'skips one that is later still': [{ now: NOON + HOUR + 1 }, { skips: [NOON, LATE], next: NOON + DAY }],
    'starts only the latest of three missed times': [
      { now: NOON + 2 * DAY + HOUR, schedule: { startingDeadline: '7d' } },
      { starts: 'night-203006071200', next: NOON + 3 * DAY },
    ],
    'names the latest of three, where all are too late': [
      { now: NOON + 2 * DAY + 2 * HOUR },
      { skips: [NOON + 2 * DAY, LATE], next: NOON + 3 * DAY },
    ],
    'starts the latest minute of a missed week': [
      { now: NOON + 7 * DAY + SECOND, schedule: { cron: '* * * * *', startingDeadline: '7d' } },
      { starts: 'night-203006121200', next: NOON + 7 * DAY + MINUTE },
    ],
    'skips an overlap, and names the run': [
      { runs: [run('by-hand')] },
      { skips: [NOON, 'run by-hand has not ended'], next: NOON + DAY },
    ],
    "overlaps neither with a run that has ended nor with another Runbook's": [
      { runs: [run('old', NOON - HOUR), run('other', undefined, 'day')] },
      { starts: TODAY, next: NOON + DAY },
    ],
    'neither repeats nor skips a run that it made before a crash': [
      { now: NOON + 2 * HOUR, runs: [run(TODAY)] },
      { next: NOON + DAY },
    ],
    'starts nothing for the past when its cron is edited': [
      { now: NOON - HOUR, schedule: { cron: '50 10 * * *' } },
      { next: NOON + DAY - 70 * MINUTE },
    ],
    'neither starts nor skips a time that an edit has taken out': [
      { now: NOON + SECOND, schedule: { cron: '0 13 * * *' } },
      { next: NOON + HOUR },
    ],
    'starts and announces nothing while it is suspended': [{ schedule: { suspend: true } }, {}],
    'starts and announces nothing once it is removed': [{ spec: { schedule: undefined } }, {}],
    'starts and announces nothing while it has a mistake': [{ schedule: { timeZone: 'Berlin' } }, {}],
  };
  for (const [title, [given, { starts, skips, next }]] of Object.entries(cases)) {
    it(title, async () => {
      const { changes = [], events = [], state, result } = await served(given);
      const made = changes.map((change) => change.do === 'create' && change.manifest.metadata.name);
      const warnings = events.filter(({ type }) => type === 'Warning').map(({ message }) => message);
      assert.deepEqual(made, starts ? [starts] : []);
      assert.deepEqual(warnings, skips ? [`The run of ${timestamp(skips[0])} is skipped: ${skips[1]}`] : []);
      assert.equal(state?.lastSchedule?.skipped, skips?.[1]);
      assert.deepEqual([result.until, state?.nextScheduleTime], [next, next && timestamp(next)]);
    });
  }

  it('gives its run its parameters and its time', async () => {
    const parameters = { p: '"\n${x}' };
    const { changes } = await served({ schedule: { parameters }, spec: { parameters: { p: {} } } });
    const metadata = { namespace: 'shop', name: TODAY, annotations: { [SCHEDULED_FOR]: timestamp(NOON) } };
    assert.deepEqual(changes, [
      { do: 'create', resource: runbookRuns, manifest: { metadata, spec: { runbook: 'night', parameters } } },
    ]);
  });

  it('gives the run of a Runbook with the longest name a valid one', () => {
    for (const mark of '.-a')
      assert.ok(isObjectName(scheduledName(`${'a'.repeat(239)}${mark}${'a'.repeat(13)}`, NOON)));
  });
});

describe('a Runbook prunes', () => {
  const ended = [3, 1, 2].map((days) => run(`${days}-days-old`, NOON - days * DAY));
  const cases: Record<string, [number | undefined, RunbookRun[], string[], number?]> = {
    'its oldest runs': [1, ended, ['3-days-old', '2-days-old']],
    'none within its limit': [3, ended, []],
    'all but ten by default': [
      undefined,
      Array.from({ length: 11 }, (_, age) => run(`r${age}`, NOON - age * DAY)),
      ['r10'],
    ],
    "no run that is open, or another Runbook's": [0, [run('open'), run('other', NOON - DAY, 'day')], []],
    'a run that has just ended only after a minute': [0, [run('new', NOON - SECOND)], [], NOON + 59 * SECOND],
  };
  for (const [title, [historyLimit, runs, names, until]] of Object.entries(cases)) {
    it(title, async () => {
      const { changes = [], result } = await served({ spec: { historyLimit, schedule: undefined }, runs });
      assert.deepEqual(
        [changes.map((change) => change.do === 'delete' && change.object.metadata.name), result.until],
        [names, until],
      );
    });
  }
});
