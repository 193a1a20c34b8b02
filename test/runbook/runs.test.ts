import assert from 'node:assert/strict';
import { deployments } from '../../src/api/core/apps.js';
import { LIMITS } from '../../src/api/core/limits.js';
import { HOUR, MINUTE, SECOND, timestamp } from '../../src/api/core/time.js';
import { maintenanceWindows } from '../../src/api/maintenance-window/wire.js';
import { opsRequests } from '../../src/api/ops-request/wire.js';
import {
  RUN_LABEL,
  type RunbookRun,
  runbookRuns,
  type Status,
  Steer,
} from '../../src/api/runbook-run/wire.js';
import type { Step } from '../../src/api/runbook/schema.js';
import { runbooks, type Spec } from '../../src/api/runbook/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { advance } from '../../src/domain/runbook-run/steps/advance.js';
import { begin } from '../../src/domain/runbook-run/steps/begin.js';
import type { Context, Decision } from '../../src/domain/runbook-run/steps/context.js';
import type { Task } from '../../src/domain/runbook-run/tasks.js';
import { contextOf, named, NOON, type Objects } from './paper.js';

const FLEET = { apiVersion: 'apps/v1', kind: 'Deployment', selector: {} };
const nap = (name: string, sleep = '1h'): Step => ({ name, sleep });
/** Its workload does not exist. */
const failing = (name: string): Step => ({
  name,
  checks: { names: ['c'], workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'absent' } },
});
const fleetOf = (...names: string[]): Objects =>
  names.map((name) => [deployments, { metadata: named(name) }]);

/** One run, whose rules are asked as its workflow would ask them. What they create joins `objects`. */
class PaperRun {
  now = NOON;
  watchingSince = 0;
  warnings: string[] = [];
  readonly object: RunbookRun & { status: Status };

  private constructor(
    public objects: Objects,
    parameters?: Record<string, unknown>,
  ) {
    const metadata = named('run', { finalizers: [RUN_LABEL] });
    this.object = { metadata, spec: { runbook: 'night', parameters }, status: { phase: 'Pending' } };
  }

  static async of(
    spec: Spec,
    objects: Objects = [],
    parameters?: Record<string, unknown>,
  ): Promise<PaperRun> {
    const runbook = { metadata: named('night'), spec };
    const run = new PaperRun([[runbooks, runbook], ...objects], parameters);
    while (run.status.phase === 'Pending') await run.#pass(begin);
    return run;
  }

  get status(): Status {
    return this.object.status;
  }

  steer(verb: keyof typeof Steer, value = 'true'): void {
    (this.object.metadata.annotations ??= {})[Steer[verb]] = value;
  }

  /** Resolves to the verdict, or to the end of the wait as a time from noon. */
  async ask(verb: Task['do'], step?: string, target = ''): Promise<string | number> {
    const { result, next } = await this.#pass((context) =>
      advance(context, [{ do: verb, step, target } as Task]),
    );
    if (next) return this.ask(verb, step, target);
    const answer = result.answers![0]!;
    return typeof answer === 'string' ? answer : (answer.until ?? Infinity) - NOON;
  }

  async #pass(rule: (context: Context) => Promise<Decision>): Promise<Decision> {
    const decision = await rule(
      contextOf(this.object, this.status, this.objects, this.now, this.watchingSince),
    );
    const { state = this.status, changes = [], events = [] } = decision;
    this.object.status = JSON.parse(JSON.stringify(state)) as Status;
    this.warnings.push(...events.filter(({ type }) => type === 'Warning').map(({ message }) => message));
    for (const change of changes) {
      assert.equal(change.do, 'create');
      const { metadata } = change.manifest;
      this.objects.push([change.resource, { ...change.manifest, metadata: named(metadata.name!, metadata) }]);
    }
    return decision;
  }
}

describe('a run stops before its first step', () => {
  const many = Array.from({ length: LIMITS.targets + 1 }, (_, index) => `w${index}`);
  const slept = { parameters: { p: {} }, steps: [nap('a'), nap('b', '${params.p}')] };
  const cases: Record<string, [Parameters<typeof PaperRun.of>, string, string]> = {
    'with a parameter missing': [[slept], 'InvalidParameter', 'spec.parameters.p is missing'],
    'with one that a later step cannot use': [
      [slept, [], { p: 'soon' }],
      'InvalidStep',
      'step b: sleep: expected a duration',
    ],
    'with one that would leave the namespace': [
      [
        { parameters: { p: {} }, steps: [{ name: 'a', job: '${params.p}' }] },
        [],
        { p: '../../other/cronjobs/x' },
      ],
      'InvalidStep',
      'step a: job: ',
    ],
    'with no CronJob for an undo': [
      [{ steps: [{ ...nap('a'), undo: { job: 'j' } }] }],
      'InvalidStep',
      'job: CronJob j does not exist',
    ],
    'with a mistake in its Runbook': [
      [{ steps: [nap('a'), nap('a')] }],
      'InvalidRunbook',
      'Runbook night: step a: ',
    ],
    'with no requester to leave out': [
      [{ steps: [{ name: 'a', approval: { notRequester: true } }] }],
      'NoRequester',
      'Its steps must know',
    ],
    'with no target': [
      [{ forEach: FLEET, steps: [nap('a')] }],
      'NoTargets',
      'spec.forEach selects no Deployment',
    ],
    'with a target too many': [
      [{ forEach: FLEET, steps: [nap('a')] }, fleetOf(...many)],
      'NoTargets',
      'spec.forEach has 501 targets, and the limit is 500',
    ],
  };
  for (const [title, [given, expected, beginning]] of Object.entries(cases)) {
    it(title, async () => {
      const { object, status } = await PaperRun.of(...given);
      const { reason, message } = currentCondition(object)!;
      assert.deepEqual(
        [status.outcome, status.steps, reason, message.slice(0, beginning.length)],
        ['Failed', undefined, expected, beginning],
      );
    });
  }
});

describe("a run's locks", () => {
  it('are its targets, and whatever its steps and their undos change', async () => {
    const stop = (clusterName: string) => ({ operation: { type: 'Stop', clusterName } });
    const steps = [{ name: 'a', ...stop('${target.name}-db'), undo: stop('spare') }, failing('only-reads')];
    const { status } = await PaperRun.of({ forEach: FLEET, steps }, fleetOf('web'));
    assert.deepEqual(status.locks, ['Cluster/spare', 'Cluster/web-db', 'Deployment/web']);
  });

  /** What is stored of a run, and what its last pass has decided and not yet stored. */
  interface Contender {
    stored?: Status;
    decided?: Status;
  }

  /** Plays every order of the runs' reads, writes and ends. The runs are given from the oldest on. */
  async function explore(wanted: string[]): Promise<void> {
    const runOf = (index: number, status?: Status): RunbookRun => ({
      metadata: named(`run-${index}`, { creationTimestamp: timestamp(NOON + index * SECOND) }),
      spec: { runbook: 'night' },
      status,
    });
    const move = async (all: Contender[], index: number): Promise<Contender> => {
      const { stored, decided } = all[index]!;
      if (decided) return { stored: decided };
      if (stored?.phase === 'Running') return { stored: { phase: 'Succeeded', outcome: 'Succeeded' } };
      if (stored?.outcome) return { stored };
      const frozen = { runbook: { steps: [] }, locks: wanted[index]!.split('') };
      const runs: Objects = all.map((each, at) => [runbookRuns, runOf(at, each.stored)]);
      const before: Status = { phase: 'Pending', ...frozen, ...stored };
      const { phase, locks, isClaiming } = (await begin(contextOf(runOf(index, stored), before, runs, NOON)))
        .state!;
      const after = { phase, locks, isClaiming };
      return JSON.stringify(after) === JSON.stringify(stored) ? { stored } : { stored, decided: after };
    };

    const seen = new Set<string>();
    const visit = async (all: Contender[]): Promise<void> => {
      const key = JSON.stringify(all);
      if (seen.has(key)) return;
      seen.add(key);
      const held = all.flatMap(({ stored }) => (stored?.phase === 'Running' ? stored.locks! : []));
      assert.equal(new Set(held).size, held.length, `two runs hold one lock in ${key}`);
      const next = await Promise.all(all.map(async (_, index) => all.with(index, await move(all, index))));
      // A run that has not been looked at may stay so, and the others must not depend on it.
      const open = next.filter((_, index) => all[index]!.stored && !all[index]!.stored.outcome);
      assert.ok(
        open.length === 0 || open.some((each) => JSON.stringify(each) !== key),
        `no run can go on in ${key}`,
      );
      for (const each of next) await visit(each);
    };
    await visit(wanted.map(() => ({})));
    assert.ok(
      seen.has(JSON.stringify(wanted.map(() => ({ stored: { phase: 'Succeeded', outcome: 'Succeeded' } })))),
    );
  }

  for (const wanted of ['a a', 'ab ba', 'a a a', 'ab bc ca', 'ab a b', 'a ab b', 'a b ab'])
    it(`are never shared and never deadlock, in any order of runs that want ${wanted}`, () =>
      explore(wanted.split(' ')));

  const rivals: Record<string, [Status, Partial<RunbookRun['metadata']>, boolean]> = {
    'that is held, however long': [{ phase: 'Held', startTime: timestamp(0) }, {}, true],
    'that is deleted, and still cleans up': [
      { phase: 'Running' },
      { deletionTimestamp: timestamp(NOON), finalizers: [RUN_LABEL] },
      true,
    ],
    'that is older, and waits itself': [{ phase: 'Pending' }, { creationTimestamp: timestamp(0) }, true],
    'that is younger, and waits itself': [
      { phase: 'Pending' },
      { creationTimestamp: timestamp(NOON) },
      false,
    ],
    'that has ended': [{ phase: 'Aborted', outcome: 'Aborted' }, {}, false],
    'that works on something else': [{ phase: 'Running', locks: ['Deployment/db'] }, {}, false],
  };
  for (const [title, [status, metadata, waits]] of Object.entries(rivals)) {
    it(`${waits ? 'wait' : 'do not wait'} for a run ${title}`, async () => {
      const [spec, locks] = [{ runbook: 'night' }, ['Cluster/db']];
      const rival = { metadata: named('rival', metadata), spec, status: { locks, ...status } };
      const state: Status = { phase: 'Pending', runbook: { steps: [] }, locks, isClaiming: true };
      const { result } = await begin(
        contextOf({ metadata: named('run'), spec }, state, [[runbookRuns, rival]], NOON),
      );
      assert.equal(result.message, waits ? 'Waiting for run rival, which works on Cluster/db' : 'Starting');
    });
  }
});

describe("a run's targets", () => {
  it('are frozen with their UIDs, in the order of their numbers, less those that are being deleted', async () => {
    const leaving = { metadata: named('w1', { deletionTimestamp: timestamp(NOON) }) };
    const { status } = await PaperRun.of({ forEach: FLEET, steps: [nap('a')] }, [
      ...fleetOf('w10', 'w2'),
      [deployments, leaving],
    ]);
    assert.deepEqual(
      status.targets?.map(({ uid }) => uid),
      ['uid-w2', 'uid-w10'],
    );
  });

  it('fail at their next step once another object has their name', async () => {
    const run = await PaperRun.of({ forEach: FLEET, steps: [nap('a')] }, fleetOf('web'));
    run.objects = [[deployments, { metadata: named('web', { uid: 'another' }) }]];
    assert.deepEqual(
      [await run.ask('step', 'a', 'web'), run.status.steps?.[0]?.reason],
      ['Failed', 'TargetGone'],
    );
  });

  /** How each of three targets that fail goes on. `Infinity` is a wait for a person. */
  const fleets: [Spec['onFailure'], number, (string | number)[]][] = [
    ['Hold', 0, [Infinity, 'waits', 'waits']],
    ['Hold', 1, ['Stop', Infinity, 'waits']],
    ['Hold', 3, ['Stop', 'Stop', 'Stop']],
    ['Undo', 0, ['Undo', 'NotBegun', 'NotBegun']],
    ['Undo', 1, ['Undo', 'Undo', 'NotBegun']],
  ];
  for (const [onFailure, maxFailures, expected] of fleets) {
    it(`that fail under ${onFailure!} are begun until more than ${maxFailures} have`, async () => {
      const names = ['x', 'y', 'z'];
      const run = await PaperRun.of(
        { onFailure, forEach: { ...FLEET, maxFailures }, steps: [failing('a')] },
        fleetOf(...names),
      );
      const ways = [];
      for (const name of names) {
        const verdict = await run.ask('step', 'a', name);
        ways.push(
          verdict === 'Failed'
            ? await run.ask('decide', undefined, name)
            : verdict === Infinity
              ? 'waits'
              : verdict,
        );
      }
      assert.deepEqual(ways, expected);
    });
  }

  for (const [count, listed] of [
    [10, 10],
    [11, 0],
  ] as const) {
    it(`leave ${listed} steps in the status, once ${count} have succeeded`, async () => {
      const names = Array.from({ length: count }, (_, index) => `w${index}`);
      const run = await PaperRun.of({ forEach: FLEET, steps: [nap('a', '0')] }, fleetOf(...names));
      for (const name of names)
        assert.deepEqual(
          [await run.ask('step', 'a', name), await run.ask('close', undefined, name)],
          ['Passed', 'Passed'],
        );
      assert.equal(run.status.steps?.length, listed);
    });
  }
});

describe('steering a run', () => {
  async function held(step = failing('a')): Promise<PaperRun> {
    const run = await PaperRun.of({ steps: [step, nap('b')], finally: [nap('z', '1m')] });
    await run.ask('step', 'a');
    run.now += HOUR;
    assert.deepEqual(
      [await run.ask('step', 'a'), await run.ask('decide'), run.status.phase],
      ['Failed', Infinity, 'Held'],
    );
    return run;
  }

  /** What is decided, and then how the failed step stands. */
  const ways: [(keyof typeof Steer)[], string, string][] = [
    [['retry'], 'Again', 'Pending'],
    [['skip'], 'Again', 'Skipped'],
    [['undo'], 'Undo', 'Failed'],
    [['abort'], 'Stop', 'Failed'],
    [['retry', 'skip'], 'Again', 'Pending'],
    [['retry', 'undo'], 'Undo', 'Failed'],
    [['retry', 'skip', 'undo', 'abort'], 'Stop', 'Failed'],
  ];
  for (const [verbs, verdict, phase] of ways) {
    it(`that is held with ${verbs.join(' and ')} gives ${verdict}`, async () => {
      const run = await held();
      for (const verb of verbs) run.steer(verb);
      assert.deepEqual([await run.ask('decide'), run.status.steps?.[0]?.phase], [verdict, phase]);
    });
  }

  it('acts once for each value, and counts the attempts', async () => {
    const run = await held();
    for (const attempt of [1, 2]) {
      run.steer('retry', `try ${attempt}`);
      const verdicts = [
        await run.ask('decide'),
        await run.ask('step', 'a'),
        await run.ask('decide'),
        await run.ask('decide'),
      ];
      assert.deepEqual(
        [verdicts, run.status.steps?.[0]?.attempt],
        [['Again', 'Failed', Infinity, Infinity], attempt],
      );
    }
  });

  it('that is not held says so, and skips no later failure', async () => {
    const run = await PaperRun.of({ steps: [failing('a')] });
    run.steer('skip');
    assert.deepEqual([await run.ask('step', 'a'), await run.ask('decide')], ['Failed', Infinity]);
    assert.equal(run.warnings[0], 'Cannot skip: the run is not held');
  });

  it('never skips an approval', async () => {
    const run = await held({ name: 'a', approval: { timeout: '1h' } });
    run.steer('skip');
    assert.equal(await run.ask('decide'), Infinity);
    assert.match(run.warnings.at(-1)!, /^Cannot skip: a is an approval/);
  });

  for (const [value, verdict] of [
    ['True', 'Failed'],
    ['1', 'Failed'],
    ['false', HOUR],
    ['', HOUR],
  ] as const) {
    it(`with abort: "${value}" ${verdict === HOUR ? 'leaves' : 'stops'} a step`, async () => {
      const run = await PaperRun.of({ steps: [nap('a')] });
      await run.ask('step', 'a');
      run.steer('abort', value);
      assert.equal(await run.ask('step', 'a'), verdict);
    });
  }

  it('with an abort begins no step and no undo, but all of finally, and cannot be taken back', async () => {
    const run = await held({ ...failing('a'), undo: { sleep: '1m' } });
    run.steer('abort');
    await run.ask('decide');
    run.steer('abort', 'false');
    assert.deepEqual(
      [await run.ask('step', 'b'), await run.ask('undo', 'a'), await run.ask('step', 'z')],
      ['NotRun', 'NotRun', HOUR + MINUTE],
    );
  });

  it('with an undo undoes the step that it stops, and none that has not begun', async () => {
    const run = await PaperRun.of({
      steps: ['a', 'b'].map((name) => ({ ...nap(name), undo: { sleep: '0' } })),
    });
    await run.ask('step', 'a');
    run.steer('undo');
    const verdicts = [
      await run.ask('step', 'a'),
      await run.ask('decide'),
      await run.ask('undo', 'b'),
      await run.ask('undo', 'a'),
    ];
    assert.deepEqual(verdicts, ['Failed', 'Undo', 'NotRun', 'Passed']);
  });
});

describe('the time limit', () => {
  const long = nap('a', '9h');
  const limits: Record<string, [Spec, number, 'undo'?]> = {
    'of a step is its timeout': [{ steps: [{ ...long, timeout: '5m' }] }, 5 * MINUTE],
    "of a member is its parallel's": [
      { steps: [{ name: 'p', timeout: '5m', parallel: [long] }] },
      5 * MINUTE,
    ],
    'of a member is its own, if it has one': [
      { steps: [{ name: 'p', timeout: '5m', parallel: [{ ...long, timeout: '2h' }] }] },
      2 * HOUR,
    ],
    'of an approval is the shorter of two': [
      { steps: [{ name: 'a', timeout: '2h', approval: { timeout: '5m' } }] },
      5 * MINUTE,
    ],
    'in finally is an hour': [{ steps: [], finally: [long] }, HOUR],
    "of an undo is an hour, and not its step's": [
      { steps: [{ ...nap('a', '0'), timeout: '5m', undo: { sleep: '9h' } }] },
      HOUR,
      'undo',
    ],
    'of an undo is its own, if it has one': [
      { steps: [{ ...nap('a', '0'), undo: { sleep: '9h', timeout: '2h' } }] },
      2 * HOUR,
      'undo',
    ],
  };
  for (const [title, [spec, ms, verb = 'step']] of Object.entries(limits)) {
    it(title, async () => {
      const run = await PaperRun.of(spec);
      await run.ask('step', 'a');
      const verdicts = [];
      for (run.now of [NOON, NOON + ms - 1, NOON + ms]) verdicts.push(await run.ask(verb, 'a'));
      assert.deepEqual([verdicts, run.status.steps?.at(-1)?.reason], [[ms, ms, 'Failed'], 'TimedOut']);
    });
  }

  it('does not fail a step that has ended by the time we look', async () => {
    const run = await PaperRun.of({ steps: [{ ...nap('a', '1m'), timeout: '5m' }] });
    await run.ask('step', 'a');
    run.now += HOUR;
    assert.equal(await run.ask('step', 'a'), 'Passed');
  });

  it('starts again after an outage', async () => {
    const run = await PaperRun.of({ steps: [{ ...long, timeout: '5m' }] });
    await run.ask('step', 'a');
    run.now = run.watchingSince = NOON + HOUR;
    assert.equal(await run.ask('step', 'a'), HOUR + 5 * MINUTE);
  });

  it('counts from the opening of a window, whose end stops nothing', async () => {
    const window = { metadata: named('w'), spec: { open: [{ cron: '0 14 * * *', duration: '1m' }] } };
    const run = await PaperRun.of({ steps: [{ ...long, window: 'w', timeout: '5m' }] }, [
      [maintenanceWindows, window],
    ]);
    const ends = [];
    for (run.now of [NOON, NOON + 2 * HOUR, NOON + 2 * HOUR + 2 * MINUTE])
      ends.push(await run.ask('step', 'a'));
    assert.deepEqual(ends, [2 * HOUR, 2 * HOUR + 5 * MINUTE, 2 * HOUR + 5 * MINUTE]);
  });

  it('waits for the end of a request that cannot be cancelled, which an abort does not', async () => {
    const run = await PaperRun.of({
      steps: [{ name: 'a', timeout: '5m', operation: { type: 'Stop', clusterName: 'db' } }],
    });
    await run.ask('step', 'a');
    Object.assign(run.objects.find(([{ kind }]) => kind === opsRequests.kind)![1], {
      status: { phase: 'Running' },
    });
    run.now += 9 * HOUR;
    assert.deepEqual(
      [await run.ask('step', 'a'), currentCondition(run.object)?.reason],
      [Infinity, 'TimedOut'],
    );
    run.steer('abort');
    assert.equal(await run.ask('step', 'a'), 'Failed');
  });
});

describe("a step's request that is not there", () => {
  const upgrade: Step = {
    name: 'a',
    timeout: '1m',
    operation: { type: 'Upgrade', clusterName: 'db' },
    undo: { sleep: '0' },
  };
  const request = (run: PaperRun) => run.objects.find(([resource]) => resource === opsRequests)![1];
  async function begun(): Promise<PaperRun> {
    const run = await PaperRun.of({ onFailure: 'Undo', steps: [upgrade] });
    await run.ask('step', 'a');
    return run;
  }
  const lose = (run: PaperRun) =>
    (run.objects = run.objects.filter(([resource]) => resource !== opsRequests));

  it('holds the run, also after its timeout', async () => {
    const run = await begun();
    Object.assign(request(run), { status: { phase: 'Running' } });
    run.now += HOUR;
    await run.ask('step', 'a');
    lose(run);
    assert.deepEqual([await run.ask('step', 'a'), await run.ask('decide')], ['Failed', Infinity]);
  });

  for (const [gap, watchingSince, verdict] of [
    ['a crash', 0, MINUTE],
    ['an outage', NOON + 1, 'Failed'],
  ] as const) {
    it(`is ${verdict === 'Failed' ? 'not ' : ''}made, if only its intent is on record after ${gap}`, async () => {
      const run = await begun();
      lose(run);
      delete run.status.steps![0]!.request!.isMade;
      run.watchingSince = watchingSince;
      assert.equal(await run.ask('step', 'a'), verdict);
    });
  }
});

describe('a run', () => {
  it('gives an approval that has run out in an outage one more minute', async () => {
    const run = await PaperRun.of({ steps: [{ name: 'a', approval: { timeout: '24h' } }] });
    await run.ask('step', 'a');
    run.watchingSince = run.now = NOON + 25 * HOUR;
    assert.equal(await run.ask('step', 'a'), 25 * HOUR + MINUTE);
  });

  it('lists only the first steps that have failed in a large fleet', async () => {
    const names = Array.from({ length: 150 }, (_, index) => `w${index}`);
    const run = await PaperRun.of(
      { forEach: { ...FLEET, maxFailures: 150 }, steps: [failing('a')] },
      fleetOf(...names),
    );
    for (const name of names)
      for (const verb of ['step', 'decide', 'close'] as const)
        await run.ask(verb, verb === 'step' ? 'a' : undefined, name);
    assert.equal(run.status.steps?.length, 100);
    assert.ok(run.status.targets?.every(({ phase, message }) => phase === 'Failed' && message));
  });

  /** It is in the middle of a rollout, which a release waits for. */
  const rolling = {
    metadata: named('web', { generation: 2 }),
    spec: { selector: {}, template: { spec: { containers: [{ name: 'app', image: 'web:1' }] } } },
  };
  const release = {
    workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    images: { app: 'web:2' },
  };

  it('asks the window again while a release waits for its workload', async () => {
    const freezes = [{ from: timestamp(NOON + HOUR), until: timestamp(NOON + 3 * HOUR) }];
    const window = { metadata: named('night'), spec: { freezes } };
    const run = await PaperRun.of({ steps: [{ name: 'a', window: 'night', release }] }, [
      [deployments, rolling],
      [maintenanceWindows, window],
    ]);
    assert.equal(await run.ask('step', 'a'), Infinity);
    run.now += 2 * HOUR;
    assert.equal(await run.ask('step', 'a'), 3 * HOUR);
  });

  it('does not release for one target what has failed for another', async () => {
    const run = await PaperRun.of(
      { forEach: { ...FLEET, concurrency: 2 }, steps: [{ name: 'a', release }] },
      [[deployments, rolling], ...fleetOf('x')],
    );
    await run.ask('step', 'a', 'web');
    Object.assign(run.status.steps![0]!, { phase: 'Failed', request: { name: 'theirs' } });
    assert.equal(await run.ask('step', 'a', 'x'), 'Failed');
    assert.match(run.status.steps![1]!.message!, /step web · a has failed to release Deployment\/web/);
  });
});
