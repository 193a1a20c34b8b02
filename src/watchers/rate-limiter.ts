const FIRST_GAP_MS = 250;
const LONGEST_GAP_MS = 10_000;
const QUIET_MS = 1000;

interface Burst {
  lastChange: number;
  signalAt: number;
  gapMs: number;
}

/**
 * Spaces out the signals about a request whose pods keep changing, since each signal grows its history.
 * The first change after a quiet second goes at once, and the gaps then widen for as long as changes keep coming.
 */
export class RateLimiter {
  readonly #bursts = new Map<string, Burst>();

  /** How long the signal for a change that happens `now` should wait. */
  delayMs(key: string, now: number): number {
    const burst = this.#bursts.get(key);
    if (!burst || now - burst.lastChange > QUIET_MS) {
      this.#bursts.set(key, { lastChange: now, signalAt: now, gapMs: FIRST_GAP_MS });
      return 0;
    }
    burst.lastChange = now;
    if (now >= burst.signalAt) {
      burst.signalAt = Math.max(now, burst.signalAt + burst.gapMs);
      burst.gapMs = Math.min(burst.gapMs * 4, LONGEST_GAP_MS);
    }
    return burst.signalAt - now;
  }

  forget(key: string): void {
    this.#bursts.delete(key);
  }
}
