import type { Inbox, StepEnding } from '../api/inbox.js';
import { type Changes, merged } from './changes.js';

/** The dispatcher's side of one run. */
interface Pending {
  get(): Changes | undefined;
  clear(): void;
  onClose(ending: StepEnding, taken: Changes | undefined): void;
}

/** The inbox of one attempt of one step. */
export class StepInbox implements Inbox {
  isOpen = true;
  readonly #pending: Pending;
  #taken?: Changes;
  #seen?: { resourceVersion: number; hasWork: boolean };
  #wakeUp?: () => void;

  constructor(pending: Pending) {
    this.#pending = pending;
  }

  get isWaiting(): boolean {
    return this.#wakeUp !== undefined;
  }

  /** Related objects cannot matter to a request that has no work. A version that is no number is never an echo. */
  hasAnswered({ resourceVersion, hasRelated }: Changes): boolean {
    const seen = this.#seen;
    return seen !== undefined && resourceVersion <= seen.resourceVersion && !(hasRelated && seen.hasWork);
  }

  notify(): void {
    this.#wakeUp?.();
  }

  take(): string[] {
    const changes = this.isOpen ? this.#pending.get() : undefined;
    if (!changes) return [];
    this.#taken = merged(this.#taken, changes);
    this.#pending.clear();
    return [...changes.kinds];
  }

  saw(resourceVersion: string, hasWork: boolean): void {
    if (this.isOpen) this.#seen = { resourceVersion: Number(resourceVersion), hasWork };
  }

  async wait(timeoutMs: number, signal: AbortSignal): Promise<boolean> {
    const endsAt = Date.now() + timeoutMs;
    while (this.isOpen && !signal.aborted) {
      const changes = this.#pending.get();
      const readAt = changes && !this.hasAnswered(changes) ? changes.readAt : Infinity;
      const waitMs = Math.min(readAt, endsAt) - Date.now();
      if (waitMs <= 0) return readAt < Infinity;
      await this.#sleep(waitMs, signal);
    }
    return false;
  }

  close(ending: StepEnding): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    if (ending === 'lost') this.#seen = undefined;
    this.notify();
    this.#pending.onClose(ending, this.#taken);
  }

  #sleep(ms: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wakeUp = (): void => {
        this.#wakeUp = undefined;
        clearTimeout(timer);
        signal.removeEventListener('abort', wakeUp);
        resolve();
      };
      const timer = setTimeout(wakeUp, ms);
      signal.addEventListener('abort', wakeUp);
      this.#wakeUp = wakeUp;
    });
  }
}
