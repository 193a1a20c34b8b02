import assert from 'node:assert/strict';
import type { KubeObject } from '../../src/api/core/meta.js';
import { HOUR, MINUTE, SECOND } from '../../src/api/core/time.js';
import type { Receiver, ReceiverType, Terms } from '../../src/api/notifications/delivery.js';
import { type Answer, EVENTS, type EventName, type Message } from '../../src/api/notifications/message.js';
import { readOutbox } from '../../src/api/notifications/outbox.js';
import type { Standing } from '../../src/api/notifications/standing.js';
import { OUTBOX } from '../../src/api/notifications/wire.js';
import { Queue, QUEUED_AT_MOST, SPACING_MS } from '../../src/domain/notifications/queue.js';
import { subscribersOf } from '../../src/domain/notifications/subscriptions.js';
import { advance, baseline } from '../../src/domain/notifications/transitions.js';

const DEFAULT_EVENTS: EventName[] = ['needs-approval', 'stalled', 'recovered', 'failed', 'rolled-back'];
const termsOf = (type: ReceiverType, events = DEFAULT_EVENTS): Terms => ({ type, events, forMs: MINUTE });

/** `state:reason:attempt@seconds`, for each standing in turn. */
function story(text: string, name = 'web', kind = 'BatchRelease'): Message[] {
  let outbox = baseline(name, { state: 'waiting' });
  return text.split(' ').flatMap((step) => {
    const [what = '', seconds = '0'] = step.split('@');
    const [state, reason, attempt] = what.split(':');
    const at = Number(seconds) * SECOND;
    const next = advance(outbox, { state, reason, attempt } as Standing, at);
    outbox = next.outbox;
    const request = { kind, namespace: 'shop', name, uid: name };
    const mendsTarget = state === 'succeeded' && kind === 'BatchRelease';
    return next.transitions.map((each) => ({
      ...each,
      at,
      title: '',
      request,
      target: 'Deployment/web',
      mendsTarget,
    }));
  });
}

/** Offers each message at its time, and runs the queue until it rests. Returns each call, with its second. */
function deliver(
  terms: Terms,
  messages: Message[],
  answerAt: (now: number) => Answer = () => ({ result: 'sent' }),
) {
  let queue = new Queue(terms);
  const [waiting, calls] = [messages.toSorted((a, b) => a.at - b.at), [] as { what: string; at: number }[]];
  for (let now = 0; now < Infinity; now = Math.max(now, Math.min(queue.dueAt, waiting[0]?.at ?? Infinity))) {
    while (waiting[0] && waiting[0].at <= now) queue.add(terms, [waiting[0], waiting.shift()!]);
    // As a continue-as-new does.
    if (calls.length % 100 === 1)
      queue = new Queue(terms, JSON.parse(JSON.stringify(queue.state)) as Queue['state']);
    const task = queue.next(now);
    if (!task) continue;
    const [{ parcel }, answer] = [task, answerAt(now)];
    const what = parcel.is === 'message' ? parcel.message.event : parcel.is;
    if (answer.result === 'sent') calls.push({ what, at: now });
    queue.note(task, answer, now);
  }
  return { calls, told: calls.map(({ what }) => what).join(' '), queue };
}

describe('what is news', () => {
  for (const [standings, expected] of [
    ['waiting running running succeeded', 'started succeeded'],
    ['running::1 needs-approval:1:1 running::1 needs-approval:2:1', 'started needs-approval needs-approval'],
    ['running::1 rolled-back::1 running::2 rolled-back::2', 'started rolled-back started rolled-back'],
    ['needs-approval:1 stalled needs-approval:1', 'needs-approval stalled recovered'],
    ['stalled:A stalled:A stalled:B', 'stalled stalled'],
    ['stalled waiting stalled', 'stalled recovered stalled'],
    ['stalled succeeded', 'stalled recovered succeeded'],
    ['stalled failed', 'stalled failed'],
    ['stalled over', 'stalled recovered'],
    ['succeeded::1 waiting succeeded::1', 'succeeded'],
  ] as const)
    it(`${standings}: ${expected}`, () => {
      const messages = story(standings);
      assert.equal(messages.map(({ event }) => event).join(' '), expected);
      assert.deepEqual(
        messages.map(({ number }) => number),
        messages.map((_, index) => index + 1),
      );
    });

  it('is nothing of where a request stood before it had a receiver', () => {
    for (const state of ['running', 'stalled', 'failed'] as const) {
      const outbox = baseline('uid', { state });
      assert.deepEqual(advance(outbox, { state }, 0).transitions, []);
      assert.deepEqual(advance(outbox, { state: 'running' }, 0).transitions, []);
    }
  });
});

describe('what a receiver is sent', () => {
  for (const [type, standings, expected] of [
    ['webhook', 'running needs-approval@1 succeeded@2', 'needs-approval'],
    ['webhook', 'stalled', 'stalled'],
    ['webhook', 'stalled running@59', ''],
    ['webhook', 'stalled running@61', 'stalled recovered'],
    ['webhook', 'stalled failed@30', 'failed'],
    ['webhook', 'stalled:A stalled:B@30 running@59', ''],
    ['webhook', 'stalled:A stalled:B@30 running@80', 'stalled recovered'],
    ['webhook', 'stalled:A stalled:B@40 stalled:A@80 stalled:B@120 running@160', 'stalled recovered'],
    ['webhook', 'stalled:A stalled:B@70', 'stalled stalled'],
    ['pagerduty', 'stalled:A stalled:B@70 running@80', 'stalled resolution'],
    ['pagerduty', 'rolled-back::1 stalled@5 running::2@90', 'rolled-back stalled'],
    ['pagerduty', 'rolled-back::1 stalled@5 succeeded::2@90', 'rolled-back stalled resolution'],
    ['pagerduty', 'stalled running@61', 'stalled resolution'],
    ['pagerduty', 'stalled running@59', ''],
    ['pagerduty', 'rolled-back::1 running::2@5 succeeded::2@9', 'rolled-back resolution'],
  ] as const)
    it(`${type}, for ${standings}: ${expected || 'nothing'}`, () => {
      const { told, queue } = deliver(termsOf(type), story(standings));
      assert.equal(told, expected);
      assert.equal(new Set(queue.receipts.map(({ number }) => number)).size, story(standings).length);
    });

  it("a page is resolved by the next good release, and not by a restart of the release's target", () => {
    const rejection = story('rolled-back', 'web-1');
    const restart = story('succeeded@5', 'restart', 'WorkloadRestart');
    assert.equal(deliver(termsOf('pagerduty'), [...rejection, ...restart]).told, 'rolled-back');
    const { told, queue } = deliver(termsOf('pagerduty', [...EVENTS]), [
      ...rejection,
      ...story('succeeded@9', 'web-2'),
    ]);
    assert.deepEqual([told, queue.pages], ['rolled-back resolution succeeded', []]);
  });

  it("a recovery leaves open the page of another request's failure", () => {
    const messages = [
      ...story('stalled running@90', 'restart', 'WorkloadRestart'),
      ...story('rolled-back@70'),
    ];
    assert.equal(deliver(termsOf('pagerduty'), messages).told, 'stalled rolled-back');
  });

  it("a restart that stalls and succeeds leaves open the page of a release's failure", () => {
    const restart = story('stalled@5 succeeded@90', 'restart', 'WorkloadRestart');
    assert.equal(
      deliver(termsOf('pagerduty'), [...story('rolled-back'), ...restart]).told,
      'rolled-back stalled',
    );
  });

  it("a recovery resolves its page though another request's stall is held back", () => {
    const messages = [...story('stalled running@90'), ...story('stalled@80 running@100', 'other')];
    assert.equal(deliver(termsOf('pagerduty'), messages).told, 'stalled resolution');
  });

  it('a page is resolved though the message that ends it is dropped', () => {
    const away = (now: number): Answer =>
      now > 0 && now < 26 * HOUR ? { result: 'failed', problem: '503' } : { result: 'sent' };
    const { told } = deliver(termsOf('pagerduty'), story('failed::1 succeeded::2@5'), away);
    assert.equal(told, 'failed resolution');
  });

  it('a page is resolved once its target has gone', () => {
    const { queue } = deliver(termsOf('pagerduty'), story('failed'));
    queue.endPages([...queue.pages]);
    assert.deepEqual(queue.next(HOUR)?.parcel, {
      is: 'resolution',
      namespace: 'shop',
      target: 'Deployment/web',
    });
  });

  const awayFor =
    (ms: number) =>
    (now: number): Answer =>
      now < ms ? { result: 'failed', problem: '503' } : { result: 'sent' };
  const night = story('needs-approval stalled@10 running@200 failed@300');

  it('after an outage of 24 hours, everything in order, or for a chat one summary', () => {
    assert.equal(
      deliver(termsOf('webhook'), night, awayFor(24 * HOUR)).told,
      'needs-approval stalled recovered failed',
    );
    assert.equal(deliver(termsOf('slack'), night, awayFor(24 * HOUR)).told, 'summary');
  });

  it('after a longer one nothing, and that is counted', () => {
    const { told, queue } = deliver(termsOf('webhook'), night, awayFor(26 * HOUR));
    assert.deepEqual([told, queue.health.dropped], ['', 3]);
  });

  it('nothing before Retry-After, and no second try of what is refused', () => {
    const limited = (now: number): Answer =>
      now === 0 ? { result: 'failed', problem: '429', retryAfterMs: 30_000 } : { result: 'sent' };
    assert.deepEqual(deliver(termsOf('slack'), story('failed'), limited).calls, [
      { what: 'failed', at: 30_000 },
    ]);
    const { health } = deliver(termsOf('slack'), story('failed'), () => ({
      result: 'refused',
      problem: '400',
    })).queue;
    assert.deepEqual(health, { queued: 0, dropped: 1, failing: { since: 0, problem: '400' } });
  });

  it('after an outage, the end of a stall that has changed its reason', () => {
    const messages = story('stalled:A stalled:B@30 running@80');
    assert.equal(deliver(termsOf('webhook'), messages, awayFor(HOUR)).told, 'stalled recovered');
  });

  for (const type of ['slack', 'teams', 'pagerduty', 'webhook'] as const)
    it(`1,000 failures at once keep to the rate of ${type}, and to the queue's bound`, () => {
      const failures = Array.from({ length: 1000 }, (_, index) => story('failed', `request-${index}`)).flat();
      const { calls, queue } = deliver(termsOf(type), failures);
      assert.equal(queue.health.dropped, 1000 - QUEUED_AT_MOST);
      assert.equal(calls.length, type === 'slack' || type === 'teams' ? 1 : QUEUED_AT_MOST);
      assert.ok(calls.slice(1).every(({ at }, index) => at - calls[index]!.at >= SPACING_MS[type]));
    });
});

describe('an outbox that was edited', () => {
  const news = { number: 1, event: 'failed', at: 0, title: '' };
  for (const [what, entry, isRead] of [
    ['nothing', { news, to: ['chat'] }, true],
    ['a time that makes no date', { news: { ...news, at: 1e300 }, to: ['chat'] }, false],
    ['a run ID that makes no link', { news: { ...news, runId: '\ud800' }, to: ['chat'] }, false],
    ['more receivers than there can be', { news, to: Array<string>(50_000).fill('a') }, false],
  ] as const)
    it(`is ${isRead ? 'read' : 'taken for damaged'} with ${what} put in`, () => {
      const outbox = JSON.stringify({ ...baseline('uid', { state: 'waiting' }), unsent: [entry] });
      const object = { metadata: { uid: 'uid', annotations: { [OUTBOX]: outbox } } };
      assert.equal(readOutbox(object as unknown as KubeObject) !== undefined, isRead);
    });
});

describe('who is subscribed', () => {
  const receiver = (name: string, rest: Partial<Receiver>): Receiver => ({
    name,
    subscribe: 'annotated',
    ...termsOf('slack'),
    ...rest,
  });
  const receivers = [
    receiver('all', { subscribe: 'all' }),
    receiver('chat', {}),
    receiver('pager', { namespaces: ['prod'] }),
  ];
  for (const [namespace, annotations, names, problem] of [
    ['prod', [], 'all', undefined],
    ['prod', [' Chat , pager,'], 'all chat pager', undefined],
    ['prod', [undefined, 'chat', 'pager'], 'all chat pager', undefined],
    ['test', ['pager'], 'all', /names "pager", which is no receiver for this request; there are: all, chat$/],
    [undefined, ['pager,chat'], 'all chat', /"pager"/],
    ['prod', ['caht'], 'all', /"caht"/],
  ] as const)
    it(`in ${namespace ?? 'no namespace'}, by ${JSON.stringify(annotations)}: ${names}`, () => {
      const found = subscribersOf(receivers, namespace, [...annotations]);
      assert.equal(found.subscribers.map(({ name }) => name).join(' '), names);
      assert.match(found.problem ?? '', problem ?? /^$/);
    });
});
