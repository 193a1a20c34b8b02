import assert from 'node:assert/strict';
import type { Approval } from '../../src/api/approval/wire.js';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { policyBindings, validatingPolicies } from '../../src/api/core/admission.js';
import { deployments } from '../../src/api/core/apps.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { cronJobs } from '../../src/api/core/objects.js';
import { maintenanceWindows, OVERRIDE_WINDOW } from '../../src/api/maintenance-window/wire.js';
import type { StepStatus, TargetStatus } from '../../src/api/runbook-run/schema.js';
import { type RunbookRun, runbookRuns, type Status, Steer } from '../../src/api/runbook-run/wire.js';
import { type Runbook, runbooks, type Spec } from '../../src/api/runbook/wire.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import { checkRun, readGiven } from '../../src/cli/actions/run-check.js';
import { previewOf } from '../../src/cli/actions/run-preview.js';
import { runbookChecks } from '../../src/cli/doctor/runbook.js';
import type { Scope } from '../../src/cli/doctor/scope.js';
import { chartOf } from '../../src/cli/temporal/chart.js';
import { layOut } from '../../src/cli/terminal/screen.js';
import { type Line, paint } from '../../src/cli/terminal/text.js';
import { parameter } from '../../src/cli/values.js';
import { releaseView } from '../../src/cli/views/batch-release.js';
import { viewOf } from '../../src/cli/views/index.js';
import { windowView } from '../../src/cli/views/maintenance-window.js';
import { answerTo } from '../../src/cli/views/run-approval.js';
import { runView } from '../../src/cli/views/runbook-run.js';
import { runbookView } from '../../src/cli/views/runbook.js';
import type { KindView, Verb, VerbOptions } from '../../src/cli/views/view.js';
import { verdict } from '../../src/domain/approval/judge.js';
import { writeCondition } from '../../src/domain/conditions.js';
import type { KubeClient } from '../../src/kube/client.js';
import { KubeError } from '../../src/kube/errors.js';

const NOW = Date.parse('2030-01-01T00:00:00Z');

function metadataOf(name: string, annotations?: Record<string, string>) {
  return {
    namespace: 'default',
    name,
    uid: name,
    resourceVersion: '1',
    creationTimestamp: '2029-12-31T00:00:00Z',
    annotations,
  };
}

type Stored = [ApiResource, (KubeObject & Record<string, unknown>)[] | KubeObject[] | 'Forbidden'][];

/** Its user is alice. */
function kubeWith(stored: Stored = []): KubeClient {
  const list = (resource: ApiResource): Promise<KubeObject[]> => {
    const objects = new Map(stored).get(resource) ?? [];
    const status = { reason: 'Forbidden', message: 'alice cannot create resource' };
    return objects === 'Forbidden'
      ? Promise.reject(KubeError.fromStatus(403, status, ''))
      : Promise.resolve(objects);
  };
  return {
    now: () => NOW,
    list,
    create: list,
    find: async (resource: ApiResource, { name }: { name: string }) =>
      (await list(resource)).find(({ metadata }) => metadata.name === name),
    request: () => Promise.resolve({ status: { userInfo: { username: 'alice' } } }),
  } as unknown as KubeClient;
}

const textOf = (lines: Line[]) => lines.map((line) => paint(line, false).replace(/(?<=\S) +/g, ' '));

const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'shop' };
const forEach = { apiVersion: 'apps/v1', kind: 'Deployment', selector: {} };
const BOOK: Spec = {
  steps: [
    { name: 'ask', approval: { count: 2, notRequester: true } },
    {
      name: 'both',
      window: 'night',
      parallel: [
        { name: 'bounce', restart: { workloadRef } },
        { name: 'save', job: 'save', undo: { sleep: '1m' } },
      ],
    },
  ],
  finally: [{ name: 'tidy', sleep: '1s' }],
};

function runWith(
  steps: StepStatus[],
  rest: Status = {},
  annotations?: Record<string, string>,
  name = 'r',
): RunbookRun {
  const phase = rest.phase ?? 'Running';
  const status = { phase, runbook: BOOK, requester: 'rita', targets: [{ name: '', phase }], steps, ...rest };
  return { metadata: metadataOf(name, annotations), spec: { runbook: 'book' }, status };
}

const asking: StepStatus = { name: 'ask', phase: 'Running', reason: 'WaitingForApproval' };
const approved: StepStatus = { name: 'ask', phase: 'Succeeded' };
const rejected: StepStatus = { name: 'ask', phase: 'Failed' };
const broken: StepStatus = { name: 'save', phase: 'Failed', message: 'exit 1' };
const early: StepStatus = { name: 'save', phase: 'Pending', reason: 'WaitingForWindow' };
const request = { apiVersion: workloadRestarts.apiVersion, kind: workloadRestarts.kind, name: 'w' };
const bouncing: StepStatus = { name: 'bounce', phase: 'Running', message: 'waiting', request };
const byAlice = [{ by: 'alice', decision: 'Approve' as const, time: '' }];
const HELD = { phase: 'Held' } as const;
const ENDED = { phase: 'Failed', outcome: 'Failed' } as const;

function fleetOf(phases: TargetStatus['phase'][]): Status {
  return {
    runbook: { forEach, steps: [BOOK.steps[0]] },
    targets: phases.map((phase, index) => ({ name: `t${index}`, phase })),
  };
}
const twoAsking = runWith(
  [
    { ...asking, target: 't0' },
    { ...asking, target: 't1' },
  ],
  fleetOf(['Running', 'Running']),
);

async function linesOf(kindView: KindView, object: KubeObject, stored?: Stored): Promise<string[]> {
  const lines = textOf(layOut(await viewOf(kindView, object, kubeWith(stored)), NOW, Infinity));
  return lines.slice(3).filter((line) => !/^(Now|Result|Remedy Run sandglass doctor)/.test(line));
}

describe('status shows', () => {
  const restart = {
    metadata: metadataOf('w'),
    spec: { workloadRef },
    status: writeCondition(
      { metadata: {} },
      { type: 'Reconciling', reason: 'Restarting', message: 'pod shop-1 is down' },
      NOW,
    ),
  };
  const times = (count: number, phase: TargetStatus['phase']) => Array.from({ length: count }, () => phase);
  const CASES: [string, RunbookRun, string[], Stored?][] = [
    [
      "a parallel, and a running step's live message",
      runWith([approved, bouncing, { name: 'save', phase: 'Skipped', attempt: 1 }]),
      [
        '  ✔ ask',
        '  ● both',
        '    ● bounce restart/w: pod shop-1 is down',
        '    ↷ save attempt 2',
        '  ○ finally',
        '    ○ tidy',
      ],
      [[workloadRestarts, [restart]]],
    ],
    [
      "the run's own message to a user who may not read the request",
      runWith([approved, bouncing]),
      ['  ✔ ask', '  ● both', '    ● bounce waiting', '    ○ save', '  ○ finally', '    ○ tidy'],
      [[workloadRestarts, 'Forbidden']],
    ],
    [
      'an undo, what was not run, and an override',
      runWith(
        [
          approved,
          { ...broken, override: 'urgent' },
          { name: 'save', isUndo: true, phase: 'Succeeded' },
          { name: 'tidy', phase: 'Succeeded' },
        ],
        ENDED,
      ),
      [
        '  ✔ ask',
        '  ✖ both',
        '    ○ bounce not run',
        '    ✖ save exit 1',
        '  ✔ undo',
        '    ✔ save',
        '  ✔ finally',
        '    ✔ tidy',
        'Override save began outside its window: urgent',
      ],
    ],
    [
      'each target of a small fleet',
      runWith(
        [
          { ...approved, target: 't0' },
          { ...asking, target: 't1' },
        ],
        fleetOf(['Succeeded', 'Running', 'Pending']),
      ),
      [
        '  ✔ t0',
        '    ✔ ask',
        '  ● t1',
        '    ● ask',
        '  ○ t2 not begun',
        'Remedy sandglass approve run/r, or reject',
      ],
    ],
    [
      'only what matters of a large one',
      runWith(
        [{ ...rejected, target: 't40' }],
        fleetOf([...times(40, 'Succeeded'), 'Held', ...times(59, 'Pending')]),
      ),
      [
        '  ✔ 40 targets',
        '  ✖ t40 held',
        '    ✖ ask',
        '  ○ 59 targets not begun',
        'Remedy sandglass retry run/r, or undo or abort',
      ],
    ],
  ];
  for (const [title, run, expected, stored] of CASES)
    it(title, async () => assert.deepEqual(await linesOf(runView, run, stored), expected));

  const NOTES: [string, RunbookRun, RegExp][] = [
    [
      'the ways out of a hold',
      runWith([broken], HELD),
      /^Remedy sandglass retry run\/r, or skip, undo or abort$/,
    ],
    [
      'which of several to approve',
      twoAsking,
      /^Remedy sandglass approve run\/r --step ask --target t0, or reject$/,
    ],
    [
      'how to override',
      runWith([early]),
      /^Remedy Wait for it, or run: sandglass override run\/r --reason WHY$/,
    ],
    [
      'a request that needs a person',
      runWith([{ ...bouncing, reason: 'RequestStalled' }]),
      /^Remedy sandglass status restart\/w$/,
    ],
    ['a pending retry', runWith([broken], HELD, { [Steer.retry]: '1' }), /^Pending the retry\./],
    ['a pending abort', runWith([asking], {}, { [Steer.abort]: 'true' }), /^Pending the abort\./],
    [
      'a pending override',
      runWith([early], {}, { [OVERRIDE_WINDOW]: 'night: why' }),
      /^Pending the override\./,
    ],
  ];
  for (const [title, run, note] of NOTES)
    it(title, async () => assert.match((await linesOf(runView, run)).at(-1)!, note));

  it("a Runbook's runs and parameters", async () => {
    const parameters = { version: { description: 'the next' }, count: { type: 'integer', default: 2 } };
    const runbook = { metadata: metadataOf('book'), spec: { ...BOOK, parameters } };
    assert.deepEqual(await linesOf(runbookView, runbook, [[runbookRuns, [runWith([], ENDED)]]]), [
      '  ✖ run/r No operator has taken it yet',
      'Takes -p version=STRING (required): the next',
      'Takes -p count=INTEGER (default: 2)',
    ]);
  });

  it("a window's next opening, and the freezes that are not over", async () => {
    const freezes = ['2029', '2031'].map((year) => ({
      from: `${year}-01-01T00:00:00Z`,
      until: `${year}-01-02T00:00:00Z`,
    }));
    const window = {
      metadata: metadataOf('night'),
      spec: { freezes },
      status: { nextChange: '2030-01-01T02:00:00Z' },
    };
    assert.deepEqual(await linesOf(windowView, window), [
      'Zone UTC',
      'Freeze from 2031-01-01T00:00:00Z until 2031-01-02T00:00:00Z',
      'Next it opens in 2h',
    ]);
  });
});

describe('timeline', () => {
  it('draws waits side by side, without the timers and steps that only look again', () => {
    const spans = [
      { type: 'wait', summary: 'long', start: 0, end: 90 },
      { type: 'wait', summary: 'short', start: 0, end: 10 },
      { type: 'wait', summary: 'long: look again', start: 0, end: 30 },
      { type: 'step', summary: 'look', start: 30, end: 31 },
      { type: 'step', summary: 'close', start: 90, end: 91 },
    ] as const;
    const labels = textOf(chartOf([...spans], 100, 80)).map((line) => line.replace(/ [░█].*/, ''));
    assert.deepEqual(labels.slice(0, -1), ['long', 'short', 'close']);
  });
});

describe('steering a run', () => {
  /** What it says, and whether it writes. */
  async function plan(
    kindView: KindView,
    verb: Verb,
    object: KubeObject,
    options: VerbOptions = {},
  ): Promise<string> {
    try {
      const { effect, changes = [], write } = await kindView.verbs![verb]!(object, kubeWith(), options);
      return `${changes.length > 0 || write ? 'writes' : 'idle'}: ${effect}`;
    } catch (error) {
      return `refused: ${(error as Error).message}`;
    }
  }

  const CASES: [Verb, string, RunbookRun, RegExp, VerbOptions?][] = [
    ['approve', 'that asks', runWith([asking]), /^writes: gets your approval of ask$/],
    ['approve', 'twice', runWith([{ ...asking, approvals: byAlice }]), /^idle: already has your approval/],
    [
      'reject',
      'after approving',
      runWith([{ ...asking, approvals: byAlice }]),
      /^writes: gets your rejection/,
    ],
    [
      'approve',
      "of one's own",
      runWith([asking], { requester: 'alice' }),
      /^refused: alice has started the run/,
    ],
    ['approve', 'that does not ask', runWith([approved]), /^refused: none of its steps waits/],
    [
      'approve',
      'of two',
      twoAsking,
      /^refused: 2 steps wait .* --step ask --target t0, --step ask --target t1$/,
    ],
    ['approve', 'of one of two', twoAsking, /^writes: .* of t1 · ask$/, { target: 't1' }],
    [
      'approve',
      'of another step',
      runWith([asking]),
      /^refused: no such step .* --step ask$/,
      { step: 'aks' },
    ],
    ['retry', 'that is held', runWith([broken], HELD), /^writes: tries save again$/],
    ['retry', 'that is not', runWith([asking]), /^refused: the run is not held$/],
    ['retry', 'that is pending', runWith([broken], HELD, { [Steer.retry]: '1' }), /^idle: tries save again$/],
    [
      'skip',
      'behind a pending retry',
      runWith([broken], HELD, { [Steer.retry]: '1' }),
      /^refused: .* asked to retry/,
    ],
    ['skip', 'of an approval', runWith([rejected], HELD), /^refused: ask is an approval/],
    ['abort', 'under way', runWith([asking]), /^writes: is aborted: .* but its finally/],
    ['cancel', 'twice', runWith([], { stop: { verb: 'abort', at: 1 } }), /^idle: was already aborted/],
    ['abort', 'that has ended', runWith([], ENDED), /^refused: it has already ended$/],
    ['override', 'that waits', runWith([early]), /^writes: .* outside window night$/],
    ['override', 'twice', runWith([], {}, { [OVERRIDE_WINDOW]: 'night: why' }), /^idle: already overrides/],
    [
      'override',
      'of another window',
      runWith([early]),
      /^refused: .*"nihgt".*did you mean night/,
      { window: 'nihgt' },
    ],
    ['override', 'with no window', twoAsking, /^refused: it has no window$/],
  ];
  for (const [verb, title, run, says, options] of CASES)
    it(`${verb} ${title}`, async () => assert.match(await plan(runView, verb, run, options), says));

  it('or a release, override takes the window that it names', async () => {
    const releaseWith = (annotations?: Record<string, string>) => ({
      metadata: metadataOf('b', annotations),
      spec: { releasePlan: {} },
    });
    assert.match(
      await plan(releaseView, 'override', releaseWith({ [Control.window]: 'night' })),
      /^writes: .* batches outside window night$/,
    );
    assert.equal(await plan(releaseView, 'override', releaseWith()), 'refused: it has no window');
  });

  const AFTERWARDS: [Verb, string, RunbookRun, boolean][] = [
    ['retry', 'began a new attempt', runWith([{ ...early, attempt: 1 }]), true],
    ['retry', "lost to another's skip", runWith([{ ...broken, phase: 'Skipped' }]), false],
    ['skip', "lost to another's retry", runWith([{ ...early, attempt: 1 }]), false],
    ['abort', 'came after the end', runWith([broken], ENDED), false],
  ];
  for (const [verb, title, after, hasEffect] of AFTERWARDS)
    it(`${verb} ${hasEffect ? 'claims' : 'claims no'} effect if it ${title}`, async () => {
      const { answer } = await runView.verbs![verb]!(
        runWith([broken], HELD),
        kubeWith([[runbookRuns, [after]]]),
        {},
      );
      assert.equal((await answer!())!.isRefused, hasEffect ? undefined : true);
    });

  const approvalWith = (objection?: string, target?: string): Approval => ({
    metadata: metadataOf('a'),
    spec: { run: 'r', runUID: 'r', step: 'ask', target, decision: 'Approve', by: 'alice' },
    status: writeCondition({ metadata: {} }, verdict(objection), NOW),
  });
  const dropped = runWith([], { targets: [{ name: 't0', phase: 'Succeeded', approvedBy: ['alice'] }] });
  const ANSWERS: [string, Approval, RunbookRun | undefined, RegExp][] = [
    ['the run has yet to copy it', approvalWith(), runWith([asking]), /^unknown$/],
    [
      'it is one of two',
      approvalWith(),
      runWith([{ ...asking, approvals: byAlice }]),
      /^has counted .* 1 of 2 approvals$/,
    ],
    ['it is ignored', approvalWith('too late'), runWith([asking]), /^has not counted .*: too late$/],
    ['others were quicker', approvalWith(), runWith([approved]), /^has not counted .* had ended first$/],
    ['the step asks anew', approvalWith(), runWith([{ ...asking, attempt: 1 }]), /^has not counted/],
    ['a fleet has dropped the step', approvalWith(undefined, 't0'), dropped, /^has counted/],
    ['the run is gone', approvalWith(), undefined, /^has not counted .* deleted$/],
  ];
  for (const [title, approval, run, says] of ANSWERS)
    it(`approve says whether it counted when ${title}`, () => {
      assert.match(answerTo(approval, asking, run)?.effect ?? 'unknown', says);
    });
});

describe('runbook/NAME stands for', () => {
  const runbook = { metadata: metadataOf('book'), spec: BOOK };
  const [open, other, ended] = [
    runWith([], {}, {}, 'open'),
    runWith([], {}, {}, 'other'),
    runWith([], ENDED, {}, 'ended'),
  ];
  /** To look at, and to steer. */
  const CASES: [string, RunbookRun[], string | undefined, RegExp][] = [
    ['its one open run', [ended, open], 'open', /^open$/],
    ['its last run if none is open', [ended], undefined, /^ended$/],
    ['neither of two', [open, other], undefined, /has 2 open runs\. Name one of: run\/open, run\/other$/],
    ["no other Runbook's", [{ ...open, spec: { runbook: 'else' } }], undefined, /has no run$/],
  ];
  for (const [title, runs, shown, steered] of CASES)
    it(title, async () => {
      const nameFor = async (isNeeded: boolean) =>
        (await runbookView.standsFor!(runbook, kubeWith([[runbookRuns, runs]]), isNeeded))?.[1].metadata.name;
      assert.equal(await nameFor(false), shown);
      assert.match((await nameFor(true).catch(String))!, steered);
    });
});

describe('before a run is written,', () => {
  const parameters = { tag: { pattern: '^\\S+$' }, count: { type: 'integer', default: 2 } } as const;
  const release = {
    workloadRef: { ...workloadRef, name: '${target.name}' },
    images: { app: 'shop:${params.tag}' },
  };
  const runbook: Runbook = {
    metadata: metadataOf('book'),
    spec: { ...BOOK, parameters, forEach, steps: [...BOOK.steps, { name: 'ship', release }] },
  };
  const unreadable: Stored = [
    [validatingPolicies, 'Forbidden'],
    [policyBindings, 'Forbidden'],
  ];
  const world: Stored = [
    ...unreadable,
    [deployments, [{ metadata: metadataOf('cart') }]],
    [cronJobs, [{ metadata: metadataOf('save'), spec: { suspend: true } }]],
  ];

  async function preview(stored: Stored, given: Record<string, string> = { tag: '2' }): Promise<string[]> {
    const kube = kubeWith(stored);
    const manifest = {
      metadata: { annotations: { 'sandglass.dev/requested-by': 'alice' } },
      spec: { runbook: 'book', parameters: readGiven(runbook, given) },
    };
    return textOf(await previewOf(kube, runbook, await checkRun(kube, runbook, manifest, { dryRun: true })));
  }

  it('a dry run resolves parameters, targets and windows, and marks what has no undo', async () => {
    assert.deepEqual(await preview(world), [
      'Parameter tag="2"',
      'Parameter count=2',
      'Targets 1 Deployment, 1 at a time: cart',
      'Locks Deployment/cart, Deployment/shop',
      'Window MaintenanceWindow night does not exist',
      'On failure hold',
      'Steps, as for cart',
      '  ask 2 approvals, not yours',
      '  both together, in window night',
      '    bounce restart Deployment/shop (no undo)',
      '    save a Job of CronJob save (undo: sleep for 1m)',
      '  ship release shop:2 to Deployment/cart (undo: the images before)',
      'Finally',
      '  tidy sleep for 1s',
      'Not checked the admission policies, since you may not read them',
    ]);
  });

  it('a dry run names all that its user may not check', async () => {
    const hidden = [deployments, cronJobs, maintenanceWindows, workloadRestarts, batchReleases];
    const lines = await preview([
      ...unreadable,
      ...hidden.map((each): Stored[number] => [each, 'Forbidden']),
    ]);
    assert.deepEqual(
      lines.flatMap((line) => /^Not checked ([^,]+)/.exec(line)?.[1] ?? []),
      [
        'the admission policies',
        'each WorkloadRestart',
        'each BatchRelease',
        'the targets',
        'the CronJobs',
        'window night',
      ],
    );
  });

  const REFUSALS: [string, Stored, Record<string, string>, RegExp][] = [
    ['a missing parameter', world, {}, /parameters\.tag is /],
    ['an unknown one', world, { tga: '2' }, /no parameter "tga".*did you mean tag/],
    [
      'one of the wrong type',
      world,
      { tag: '2', count: 'two' },
      /parameters\.count is "two"; expected a whole number/,
    ],
    ['one that makes a bad step', world, { tag: ':' }, /step ship: release\.images\.app/],
    [
      'the same, with no right to list targets',
      [...world, [deployments, 'Forbidden']],
      { tag: ':' },
      /step ship: release\.images\.app/,
    ],
    ['an empty fleet', [...world, [deployments, []]], { tag: '2' }, /selects no Deployment/],
    ['a missing CronJob', [...world, [cronJobs, []]], { tag: '2' }, /CronJob save does not exist/],
    ['a missing policy', [], { tag: '2' }, /sandglass-runbook-rights is not installed/],
  ];
  for (const [title, stored, given, says] of REFUSALS)
    it(`${title} is refused`, () => assert.rejects(preview(stored, given), says));

  it('-p keeps its value as text, and takes each name once', () => {
    assert.deepEqual(parameter('b=x=1,"${y}"', parameter('a=')), [
      ['a', ''],
      ['b', 'x=1,"${y}"'],
    ]);
    for (const text of ['a', '=1', 'b=2']) assert.throws(() => parameter(text, [['b', '1']]), /Expected/);
    assert.deepEqual(readGiven(runbook, { tag: '1.10', count: '3' }), { tag: '1.10', count: 3 });
  });

  it('doctor names the missing policies, and what each Runbook lacks', async () => {
    const mistake = { type: 'Stalled', reason: 'InvalidRunbook', message: 'step nap: sleep' } as const;
    const bad = {
      metadata: metadataOf('bad'),
      spec: { steps: BOOK.finally },
      status: writeCondition({ metadata: {} }, mistake, NOW),
    };
    const kube = kubeWith([[runbooks, [runbook, bad]]]);
    const scope = { kube, list: (resource: ApiResource) => kube.list(resource) } as unknown as Scope;
    const found = await runbookChecks.objectChecks!.Runbooks!(scope);
    assert.deepEqual(
      found.map(({ result, message }) => `${result} ${message.replaceAll('default/', '')}`),
      [
        'failed runs of book, bad are refused: sandglass-runbook-rights is absent',
        'failed runs of book, bad are refused: sandglass-run-rights is absent',
        'failed runs of book are refused: sandglass-approval-rights is absent',
        'failed runs of book are refused: sandglass-window-override is absent',
        'warning book would wait for ever: MaintenanceWindow night does not exist',
        'warning book cannot run: CronJob save does not exist',
        'warning bad cannot run: step nap: sleep',
      ],
    );
  });
});
