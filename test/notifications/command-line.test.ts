import assert from 'node:assert/strict';
import type { Health } from '../../src/api/notifications/delivery.js';
import { operatorWith } from '../../src/cli/actions/notify.js';
import type { Operator } from '../../src/cli/doctor/check.js';
import { checkNotifications, checkReceiver } from '../../src/cli/doctor/notifications.js';

function operator(installation: string, notifications?: Operator['notifications'], isAlive = true): Operator {
  return {
    name: `${installation}-eu-1`,
    clusterId: 'eu-1',
    namespace: 'ops',
    kinds: [],
    kruiseRollouts: 'defer',
    isAlive,
    notifications,
  };
}

describe('the operator that `notify test` asks', () => {
  const [a, b] = [operator('a', { receivers: ['chat', 'pager'] }), operator('b', { receivers: ['chat'] })];

  it('is the one that has the receiver, or the one that is named', () => {
    assert.equal(operatorWith('pager', [b, a]), a);
    assert.equal(operatorWith('chat', [a, b], 'b'), b);
  });

  const REFUSALS: [string, Operator[], RegExp][] = [
    ['chat', [operator('a', a.notifications, false)], /no operator is running/],
    ['chat', [operator('a')], /has no receivers; .* --notifications-file/],
    ['chat', [a, b], /pass --installation a or b$/],
    ['pagre', [a, b], /there are: chat, pager \(did you mean pager\?\)$/],
    ['new', [operator('a', { receivers: ['chat'], problem: 'line 5' })], /An edit was refused: line 5$/],
  ];
  for (const [receiver, operators, refusal] of REFUSALS)
    it(`is refused with ${refusal.source}`, () =>
      assert.throws(() => operatorWith(receiver, operators), refusal));
});

describe('what doctor says of receivers', () => {
  const failing = { since: 0, problem: 'it answered HTTP 503' };
  const CASES: [Health, string][] = [
    [{ queued: 0, dropped: 0 }, 'ok: chat has 0 messages waiting'],
    [{ queued: 1, dropped: 2 }, 'warning: chat has 1 message waiting, and 2 dropped'],
    [
      { queued: 3, dropped: 0, failing },
      'failed: chat has been failing for 5m, with 3 messages waiting: it answered HTTP 503',
    ],
  ];
  for (const [health, expected] of CASES) {
    it(expected, () => {
      const { result, message } = checkReceiver('chat', health, 300_000);
      assert.equal(`${result}: ${message}`, expected);
    });
  }

  it('is nothing without a file, and a failure for a bad edit', async () => {
    const results = await checkNotifications([
      operator('a'),
      operator('b', { receivers: [], problem: 'line 5' }),
    ]);
    assert.deepEqual(
      results.map(({ result, message }) => `${result}: ${message}`),
      ['failed: b-eu-1 keeps its last good receivers, since line 5'],
    );
  });
});
