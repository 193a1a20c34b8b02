const FIRST_GAP_MS = 250;
const LONGEST_GAP_MS = 10_000;
const QUIET_MS = 1000;

interface Spell {
  lastChange: number;
  signalAt: number;
  gapMs: number;
}

/**
 * Spaces out the signals about a request whose pods keep changing, since each signal grows its history.
 * The first change after a quiet second goes at once, and the gaps then widen for as long as changes keep coming.
 */
export class RateLimiter {
  readonly #spells = new Map<string, Spell>();

  /** How long the signal for a change that happens `now` should wait. */
  delayMs(key: string, now: number): number {
    const spell = this.#spells.get(key);
    if (!spell || now - spell.lastChange > QUIET_MS) {
      this.#spells.set(key, { lastChange: now, signalAt: now, gapMs: FIRST_GAP_MS });
      return 0;
    }
    spell.lastChange = now;
    if (now >= spell.signalAt) {
      spell.signalAt = Math.max(now, spell.signalAt + spell.gapMs);
      spell.gapMs = Math.min(spell.gapMs * 4, LONGEST_GAP_MS);
    }
    return spell.signalAt - now;
  }

  forget(key: string): void {
    this.#spells.delete(key);
  }
}
