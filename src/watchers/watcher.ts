import type { Logger } from 'pino';
import { kindKeyOf } from '../api/request.js';
import { pause, stopped } from '../kube/backoff.js';
import type { Watches } from '../kube/watches.js';
import { describeTemporalError, type Runs } from '../temporal/runs.js';
import { Dispatcher, type DispatcherOptions } from './dispatcher.js';
import { type Entry, KindWatcher, type OnEnded } from './kind-watcher.js';
import { Resync, type ResyncOptions } from './resync.js';
import type { Routes } from './routes.js';

export interface WatcherOptions {
  routes: Routes[];
  watches: Watches;
  runs: Runs;
  resyncIntervalMs: number;
  log: Logger;
  onDelivery: DispatcherOptions['onDelivery'];
  onReplaced: ResyncOptions['onReplaced'];
  onEnded?: OnEnded;
}

/** Turns changes in the cluster into signals, for every kind. It decides nothing. */
export class Watcher {
  readonly #options: WatcherOptions;
  readonly #dispatcher: Dispatcher;
  readonly #kinds: Map<string, KindWatcher>;

  constructor(options: WatcherOptions) {
    this.#options = options;
    this.#dispatcher = new Dispatcher({
      ...options,
      current: (ref) => this.#kinds.get(kindKeyOf(ref))?.find(ref.uid),
    });
    this.#kinds = new Map(
      options.routes.map((routes) => [
        kindKeyOf(routes.kind),
        new KindWatcher(
          routes,
          options.watches,
          (...args) => this.#dispatcher.wake(...args),
          options.onEnded,
        ),
      ]),
    );
  }

  get kinds(): KindWatcher[] {
    return [...this.#kinds.values()];
  }

  get pendingSignals(): number {
    return this.#dispatcher.depth;
  }

  /**
   * Whether the kinds with clocks of their own would hear of a change. Another kind's API being down must not
   * stop those clocks. Nor must a refusal, which lasts until a person acts, and shows on the requests.
   */
  get isWatching(): boolean {
    const needed = this.kinds.flatMap(({ routes, related }) =>
      routes.hasClocks ? [routes.kind.resource, ...related] : [],
    );
    return this.#options.watches.reflectors.every(
      ({ resource, problem, refusal }) =>
        problem === undefined || refusal !== undefined || !needed.includes(resource),
    );
  }

  /** For when changes may have gone unseen. */
  wakeAll(): void {
    for (const request of this.withWork()) this.#dispatcher.wake(request, 'Resync');
  }

  /** Resyncs periodically until `signal` aborts. Signals flow from the moment the watches run. */
  async run(signal: AbortSignal): Promise<void> {
    const { resyncIntervalMs: intervalMs, log } = this.#options;
    const resync = new Resync({ ...this.#options, dispatcher: this.#dispatcher, intervalMs });
    await pause(intervalMs, signal);
    while (!signal.aborted) {
      await resync.run(this.withWork(), signal).catch((error: unknown) => {
        if (!stopped(signal)) log.warn(`resync failed: ${describeTemporalError(error)}`);
      });
      await pause(intervalMs, signal);
    }
    await this.#dispatcher.stop();
  }

  withWork(): Entry[] {
    return this.kinds.flatMap((kind) => kind.withWork());
  }
}
