import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { pause } from '../kube/backoff.js';
import { messageOf } from '../kube/errors.js';
import type { TemporalConfig } from './config.js';

const READ_EVERY_MS = 5000;

/** Temporal's settings as their files have them now. Polled, since the kubelet swaps a Secret's whole folder. */
export class TemporalRotation {
  current: TemporalConfig;
  readonly #load: () => Promise<TemporalConfig>;
  readonly #log: Logger;

  constructor(first: TemporalConfig, load: () => Promise<TemporalConfig>, log: Logger) {
    this.current = first;
    this.#load = load;
    this.#log = log;
  }

  async run(signal: AbortSignal): Promise<void> {
    let told: string | undefined;
    while (!signal.aborted) {
      try {
        this.#take(await this.#load());
        told = undefined;
      } catch (error) {
        // A certificate may have been written before its key.
        if (messageOf(error) !== told) this.#log.warn(`keeping the old credentials: ${messageOf(error)}`);
        told = messageOf(error);
      }
      await pause(READ_EVERY_MS, signal);
    }
  }

  /** The namespace holds the open runs, so it changes only with a restart. */
  #take({ connection }: TemporalConfig): void {
    if (isDeepStrictEqual(connection, this.current.connection)) return;
    this.#log.info('the credentials for Temporal have changed; connecting again');
    this.current = { ...this.current, connection };
  }
}
