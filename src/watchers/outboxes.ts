import type { Logger } from 'pino';
import type { KubeObject } from '../api/core/meta.js';
import { MINUTE } from '../api/core/time.js';
import type { Receiver } from '../api/notifications/delivery.js';
import { idOf, type Message } from '../api/notifications/message.js';
import type { RequestKind } from '../api/request.js';
import { unsentOf } from '../domain/notifications/messages.js';
import { mayUse } from '../domain/notifications/subscriptions.js';
import { pause, stopped } from '../kube/backoff.js';
import { Cache } from '../kube/cache.js';
import type { Watches } from '../kube/watches.js';
import { describeTemporalError, type Runs } from '../temporal/runs.js';

const SWEEP_EVERY_MS = 5000;
/** So many of the longest messages fit a signal. */
export const OFFERED_AT_ONCE = 50;
/** A message that was sent stays on its object if the write that clears it fails. Another offer repeats that write. */
const OFFER_AGAIN_MS = MINUTE;

export interface OutboxesOptions {
  kinds: RequestKind[];
  watches: Watches;
  receivers: () => Receiver[];
  runs: Pick<Runs, 'offer' | 'deliveryOf'>;
  log: Logger;
}

/** The safety net under the steps' own offers: what stays unsent on an object is offered to each new delivery workflow. */
export class Outboxes {
  readonly #options: OutboxesOptions;
  readonly #caches: Cache<KubeObject, Map<string, Message[]>>[];
  /** By receiver. `chain` is its workflow's first run. */
  readonly #offered = new Map<string, { chain?: string; since: number; ids: Set<string> }>();

  constructor(options: OutboxesOptions) {
    this.#options = options;
    const { kinds, watches } = options;
    this.#caches = kinds.map((kind) => {
      const project = (request: KubeObject): Map<string, Message[]> | undefined => {
        const unsent = unsentOf(kind, request);
        return unsent.size > 0 && watches.covers(kind.homeOf?.(request)) ? unsent : undefined;
      };
      return watches.feed(kind.resource, new Cache({ project }));
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { receivers, log } = this.#options;
    while (!signal.aborted) {
      await pause(SWEEP_EVERY_MS, signal);
      for (const receiver of stopped(signal) ? [] : receivers())
        await this.#sweep(receiver).catch((error: unknown) =>
          log.warn(
            { receiver: receiver.name },
            `cannot queue notifications yet: ${describeTemporalError(error)}`,
          ),
        );
    }
  }

  async #sweep(receiver: Receiver): Promise<void> {
    const { runs } = this.#options;
    const { name } = receiver;
    const unsent = this.#caches
      .flatMap((cache) => cache.values().flatMap((byReceiver) => byReceiver.get(name) ?? []))
      .filter(({ request }) => mayUse(receiver, request.namespace))
      .sort((a, b) => a.at - b.at);
    const earlier = this.#offered.get(name);
    this.#offered.delete(name);
    if (unsent.length === 0) return;

    const chain = await runs.deliveryOf(name);
    const holds =
      chain !== undefined && chain === earlier?.chain && Date.now() - earlier.since < OFFER_AGAIN_MS;
    const due = unsent.filter((message) => !holds || !earlier.ids.has(idOf(message)));
    while (due.length > 0) await runs.offer(receiver, due.splice(0, OFFERED_AT_ONCE));
    this.#offered.set(name, {
      chain: chain ?? (await runs.deliveryOf(name)),
      since: holds ? earlier.since : Date.now(),
      ids: new Set(unsent.map(idOf)),
    });
  }
}
