import assert from 'node:assert/strict';
import type { Inbox } from '../../src/api/inbox.js';
import type { WatchedRequest } from '../../src/temporal/runs.js';
import type { Change } from '../../src/watchers/changes.js';
import { Dispatcher } from '../../src/watchers/dispatcher.js';
import { itOnFakeClock, tick } from '../kube/fake-clock.js';
import { log } from '../kube/helpers.js';

const request = requestNamed('a');
const POD: Change = { kind: 'Pod' };
const own = (resourceVersion: number): Change => ({ kind: 'Own', resourceVersion });
const never = new AbortController().signal;

function requestNamed(name: string, createdAt?: string): WatchedRequest {
  return { ref: { kind: 'Own', name, uid: name }, workflowType: 'own', target: '', hasWork: true, createdAt };
}

function setUp() {
  const signals: string[] = [];
  const woken: string[] = [];
  const dispatcher = new Dispatcher({
    runs: {
      wake({ ref }, kinds) {
        signals.push(kinds.join());
        woken.push(ref.name);
        return Promise.resolve();
      },
      terminate: () => Promise.resolve(),
    },
    current: ({ name }) => requestNamed(name),
    log,
    onDelivery: () => undefined,
  });
  const wake = (change: Change) => dispatcher.wake(request, change);
  return { dispatcher, signals, woken, wake, open: () => dispatcher.openInbox(request.ref)! };
}

type Play = (inbox: Inbox, wake: (change: Change) => void, open: () => Inbox) => unknown;

const PLAYS: [title: string, signals: string[], play: Play][] = [
  ['nothing while the step runs', [], (_, wake) => wake(POD)],
  [
    'nothing that a pass has taken',
    [],
    (inbox, wake) => {
      wake(POD);
      inbox.take();
      inbox.close('waits');
    },
  ],
  [
    'what came after the last pass began',
    ['Pod'],
    (inbox, wake) => {
      inbox.take();
      wake(POD);
      inbox.saw('5', true);
      inbox.close('waits');
    },
  ],
  [
    'what was taken by a step whose result may be lost',
    ['Pod'],
    (inbox, wake) => {
      wake(POD);
      inbox.take();
      inbox.close('lost');
    },
  ],
  [
    'nothing for an echo that overtakes the answer to its write',
    [],
    (inbox, wake) => {
      wake(own(5));
      inbox.saw('5', true);
      inbox.close('waits');
    },
  ],
  [
    'nothing for an echo that comes after the step',
    [],
    (inbox, wake) => {
      inbox.saw('5', true);
      inbox.close('waits');
      wake(own(4));
      wake(own(5));
    },
  ],
  [
    'an echo that gives the request new keys',
    ['Own'],
    (inbox, wake) => {
      inbox.saw('5', true);
      inbox.close('waits');
      wake({ ...own(5), hasNewKeys: true });
    },
  ],
  [
    'a version that only a lost step has seen',
    ['Own'],
    (inbox, wake) => {
      inbox.saw('5', true);
      inbox.close('lost');
      wake(own(5));
    },
  ],
  [
    'a later version of the request, though it had no work',
    ['Own'],
    (inbox, wake) => {
      inbox.saw('5', false);
      inbox.close('waits');
      wake(own(6));
    },
  ],
  [
    'a version that is no number',
    ['Own'],
    (inbox, wake) => {
      inbox.saw('five', true);
      inbox.close('waits');
      wake(own(NaN));
    },
  ],
  [
    'nothing about other objects once the request has no work',
    [],
    (inbox, wake) => {
      wake(POD);
      inbox.saw('5', false);
      inbox.close('waits');
      wake(POD);
    },
  ],
  [
    'nothing that comes between a step and the next',
    [],
    async (inbox, wake, open) => {
      inbox.close('continues');
      wake(POD);
      await tick(100);
      const next = open();
      next.take();
      next.close('waits');
    },
  ],
  [
    'what has waited for a step that went to another replica',
    ['Pod'],
    (inbox, wake) => {
      inbox.close('continues');
      wake(POD);
    },
  ],
  [
    'what an attempt took, if the one that replaces it takes nothing',
    ['Pod'],
    (inbox, wake, open) => {
      wake(POD);
      inbox.take();
      const retry = open();
      inbox.take();
      retry.close('waits');
    },
  ],
];

describe('a run whose step is on the leader is signalled', () => {
  for (const [title, expected, play] of PLAYS) {
    itOnFakeClock(title, async () => {
      const { signals, wake, open } = setUp();
      await play(open(), wake, open);
      for (let seconds = 0; seconds < 10; seconds++) await tick(1000);
      assert.deepEqual(signals, expected);
    });
  }
});

describe('a step that waits on its inbox', () => {
  const rows: [
    title: string,
    act: (ready: ReturnType<typeof setUp>) => unknown,
    ms: number,
    changed: boolean,
  ][] = [
    ['hears of a change at once', ({ wake }) => wake(POD), 0, true],
    ['lets a change settle', ({ wake }) => wake({ ...POD, settleMs: 200 }), 200, true],
    ['is not held to the rate of signals', ({ wake }) => wake({ ...POD, limitedMs: 800 }), 0, true],
    ['does not hear its own echo', ({ wake }) => wake(own(5)), 1000, false],
    ["ends with the leader's term", ({ dispatcher }) => dispatcher.stop(), 0, false],
  ];
  for (const [title, act, ms, changed] of rows) {
    itOnFakeClock(title, async () => {
      const ready = setUp();
      const inbox = ready.open();
      inbox.saw('5', true);
      const startedAt = Date.now();
      let ended: unknown;
      void inbox.wait(1000, never).then((result) => (ended = [Date.now() - startedAt, result]));
      await act(ready);
      await tick();
      for (let count = 0; count < 10; count++) await tick(100);
      assert.deepEqual(ended, [ms, changed]);
    });
  }
});

describe('the dispatcher, for a checkpoint', () => {
  itOnFakeClock('counts a change as delivered only once its signal has gone', async () => {
    const { dispatcher, wake } = setUp();
    const cameAt = Date.now();
    wake({ ...POD, settleMs: 500 });
    await tick(400);
    assert.equal(dispatcher.deliveredUntil, cameAt);
    await tick(100);
    assert.equal(dispatcher.deliveredUntil, cameAt + 500);
  });

  itOnFakeClock('wakes many runs in turn, the newest first, and a change gets past them', async () => {
    const { dispatcher, woken } = setUp();
    const all = Array.from({ length: 1000 }, (_, index) => requestNamed(`${index}`, `${1000 + index}`));
    dispatcher.wakeInTurn(all);
    dispatcher.wake(all[0]!, POD);
    for (let count = 0; count < 20; count++) await tick();
    assert.deepEqual(
      [woken.length, woken[0], woken.includes('0'), woken.includes('1')],
      [102, '999', true, false],
    );
  });
});
