import { type Backoff, backoffMs, LONGEST_TIMER_MS } from './backoff.js';

interface WorkQueueOptions {
  work: (key: string) => Promise<void>;
  /** Called for each failure. The key is then retried with back-off, for ever. */
  onError: (key: string, error: unknown) => void;
  concurrency: number;
  backoff: Backoff;
  /** Keys for which this holds are worked on before the others. */
  isUrgent?: (key: string) => boolean;
}

/**
 * Keys that need work. A key is worked on by one call at a time, and adding it any number of times
 * meanwhile causes exactly one more call.
 */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #urgent = new Set<string>();
  readonly #ordinary = new Set<string>();
  readonly #active = new Map<string, Promise<void>>();
  readonly #addedWhileActive = new Set<string>();
  readonly #delayed = new Map<string, { dueAt: number; timer: NodeJS.Timeout }>();
  readonly #failures = new Map<string, number>();
  #stopped = false;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  /** Of several additions, the one that is due first counts. */
  add(key: string, delayMs = 0): void {
    if (this.#stopped || this.#urgent.has(key) || this.#ordinary.has(key)) return;
    const dueAt = Date.now() + delayMs;
    const delayed = this.#delayed.get(key);
    if (delayMs > 0 && delayed && delayed.dueAt <= dueAt) return;
    clearTimeout(delayed?.timer);
    this.#delayed.delete(key);

    if (delayMs > 0) {
      const timer = setTimeout(() => this.add(key), Math.min(delayMs, LONGEST_TIMER_MS));
      this.#delayed.set(key, { dueAt, timer });
    } else if (this.#active.has(key)) {
      this.#addedWhileActive.add(key);
    } else {
      (this.#options.isUrgent?.(key) ? this.#urgent : this.#ordinary).add(key);
      // Later, so that the caller has finished updating whatever the work reads.
      queueMicrotask(() => this.#dispatch());
    }
  }

  /** Drops what waits, and resolves when the calls under way have ended. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const { timer } of this.#delayed.values()) clearTimeout(timer);
    await Promise.all(this.#active.values());
  }

  #dispatch(): void {
    while (!this.#stopped && this.#active.size < this.#options.concurrency) {
      const waiting = this.#urgent.size > 0 ? this.#urgent : this.#ordinary;
      const [key] = waiting;
      if (key === undefined) return;
      waiting.delete(key);
      this.#active.set(
        key,
        Promise.resolve(key).then((next) => this.#process(next)),
      );
    }
  }

  async #process(key: string): Promise<void> {
    try {
      await this.#options.work(key);
      this.#failures.delete(key);
    } catch (error) {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      if (!this.#stopped) this.#options.onError(key, error);
      this.add(key, backoffMs(this.#options.backoff, failures));
    }
    this.#active.delete(key);
    if (this.#addedWhileActive.delete(key)) this.add(key);
    this.#dispatch();
  }
}
