import { once } from 'node:events';
import type { Logger } from 'pino';
import type { ApiResource } from '../api/core/meta.js';
import type { Inbox } from '../api/inbox.js';
import { kindKeyOf, type RequestRef } from '../api/request.js';
import { pause, stopped } from '../kube/backoff.js';
import type { Position } from '../kube/reflector.js';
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
  onUndelivered?: DispatcherOptions['onUndelivered'];
  onReplaced: ResyncOptions['onReplaced'];
  onEnded?: OnEnded;
}

/** Turns changes in the cluster into signals, for every kind. It decides nothing. */
export class Watcher {
  readonly #options: WatcherOptions;
  readonly #dispatcher: Dispatcher;
  readonly #resync: Resync;
  readonly #kinds: Map<string, KindWatcher>;
  readonly #gaps = new Set<ApiResource>();
  #candidate?: { at: number; positions: Position[] };

  constructor(options: WatcherOptions) {
    this.#options = options;
    this.#dispatcher = new Dispatcher({
      ...options,
      current: (ref) => this.#kinds.get(kindKeyOf(ref))?.find(ref.uid),
    });
    this.#resync = new Resync({
      ...options,
      dispatcher: this.#dispatcher,
      intervalMs: options.resyncIntervalMs,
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
    const { reflectors, phase } = this.#options.watches;
    const isNeeded = (resource: ApiResource): boolean =>
      this.kinds.some((kind) => kind.routes.hasClocks && kind.dependsOn(resource));
    return (
      phase !== 'filling' &&
      reflectors.every(
        ({ resource, problem, refusal }) =>
          problem === undefined || refusal !== undefined || !isNeeded(resource),
      )
    );
  }

  /** The latest positions of the watches up to which every change has reached its run. Each call moves it on. */
  checkpoint(): Position[] | undefined {
    const { reflectors, phase } = this.#options.watches;
    const candidate = this.#candidate;
    if (
      phase === 'filling' ||
      this.#gaps.size > 0 ||
      (candidate && candidate.at >= this.#dispatcher.deliveredUntil)
    )
      return undefined;
    this.#candidate = { at: Date.now(), positions: reflectors.map(({ position }) => position) };
    return candidate?.positions;
  }

  openInbox(request: RequestRef): Inbox | undefined {
    return this.#dispatcher.openInbox(request);
  }

  /** For when changes to it may have gone unseen. */
  afterGap(resource: ApiResource): void {
    // Gaps come together, and one wake-up serves them all.
    if (this.#gaps.size === 0) setImmediate(() => this.#closeGaps());
    this.#gaps.add(resource);
  }

  /** For when runs may have been lost while nobody was looking. */
  startMissing(): void {
    void this.#resync.startMissing(this.withWork());
  }

  afterOutage(): void {
    // Any later step would start its clocks again, but until then a status would name the old times.
    this.#dispatcher.wakeInTurn(this.withWork().filter(({ isTimed }) => isTimed));
    this.startMissing();
  }

  /** Resyncs periodically until `signal` aborts. Signals flow from the moment the watches run. */
  async run(signal: AbortSignal): Promise<void> {
    const { resyncIntervalMs: intervalMs, log } = this.#options;
    // At once, and not after a resync that hangs, since steps that follow wait for it.
    const stopping = once(signal, 'abort').then(() => this.#dispatcher.stop());
    await pause(intervalMs, signal);
    while (!signal.aborted) {
      await this.#resync.run(this.withWork(), signal).catch((error: unknown) => {
        if (!stopped(signal)) log.warn(`resync failed: ${describeTemporalError(error)}`);
      });
      await pause(intervalMs, signal);
    }
    await stopping;
  }

  withWork(): Entry[] {
    return this.kinds.flatMap((kind) => kind.withWork());
  }

  #closeGaps(): void {
    const gaps = [...this.#gaps];
    this.#gaps.clear();
    const affected = this.kinds.filter((kind) => gaps.some((resource) => kind.dependsOn(resource)));
    this.#dispatcher.wakeInTurn(affected.flatMap((kind) => kind.withWork()));
  }
}
