import assert from 'node:assert/strict';
import { Pacer } from '../../src/watchers/rate-limiter.js';

/** When the signals are due, for a change every 100 ms from 0 to `until`. */
function signalTimes(pacer: Pacer, until: number): number[] {
  const due = new Set<number>();
  for (let now = 0; now <= until; now += 100) due.add(now + pacer.delayMs('busy', now));
  return [...due];
}

describe('the pacer', () => {
  it('lets the first change through, then widens the gaps to 10 s while changes keep coming', () => {
    assert.deepEqual(signalTimes(new Pacer(), 30_000), [0, 250, 1250, 5250, 15_250, 25_250, 35_250]);
  });

  it('lets a change through at once after more than a quiet second, and no sooner', () => {
    const pacer = new Pacer();
    signalTimes(pacer, 6000);
    assert.equal(pacer.delayMs('busy', 7000), 8250);
    assert.equal(pacer.delayMs('busy', 8001), 0);
    assert.equal(pacer.delayMs('busy', 8101), 150);
  });

  it('paces each request by itself, and starts afresh with one that it has forgotten', () => {
    const pacer = new Pacer();
    signalTimes(pacer, 6000);
    assert.equal(pacer.delayMs('other', 6000), 0);
    pacer.forget('busy');
    assert.equal(pacer.delayMs('busy', 6100), 0);
  });
});
