import assert from 'node:assert/strict';
import { RateLimiter } from '../../src/watchers/rate-limiter.js';

/** When the signals are due, for a change every 100 ms from 0 to `until`. */
function signalTimes(limiter: RateLimiter, until: number): number[] {
  const due = new Set<number>();
  for (let now = 0; now <= until; now += 100) due.add(now + limiter.delayMs('busy', now));
  return [...due];
}

describe('the rate limiter', () => {
  it('lets the first change through, then widens the gaps to 10 s while changes keep coming', () => {
    assert.deepEqual(signalTimes(new RateLimiter(), 30_000), [0, 250, 1250, 5250, 15_250, 25_250, 35_250]);
  });

  it('lets a change through at once after more than a quiet second, and no sooner', () => {
    const limiter = new RateLimiter();
    signalTimes(limiter, 6000);
    assert.equal(limiter.delayMs('busy', 7000), 8250);
    assert.equal(limiter.delayMs('busy', 8001), 0);
    assert.equal(limiter.delayMs('busy', 8101), 150);
  });

  it('paces each request by itself, and starts afresh with one that it has forgotten', () => {
    const limiter = new RateLimiter();
    signalTimes(limiter, 6000);
    assert.equal(limiter.delayMs('other', 6000), 0);
    limiter.forget('busy');
    assert.equal(limiter.delayMs('busy', 6100), 0);
  });
});
