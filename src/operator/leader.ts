import type { Logger } from 'pino';
import { UNDELIVERED } from '../api/inbox.js';
import { kindKeyOf } from '../api/request.js';
import type { Stoppable } from '../janitor/controller.js';
import type { KubeClient } from '../kube/client.js';
import { EventRecorder } from '../kube/events.js';
import type { Lease } from '../kube/lease.js';
import { Watches } from '../kube/watches.js';
import type { Runs } from '../temporal/runs.js';
import { Outboxes } from '../watchers/outboxes.js';
import { reportRefusals } from '../watchers/refusals.js';
import { Watcher } from '../watchers/watcher.js';
import { checkpointMarks, fingerprintOf, readCheckpoint } from './checkpoint.js';
import type { OperatorConfig } from './config.js';
import type { Metrics } from './metrics.js';

export interface LeaderOptions {
  config: OperatorConfig;
  kube: KubeClient;
  runs: Runs;
  metrics: Metrics;
  log: Logger;
}

/** What the replica that holds the Lease does, for one term: it watches, and it runs the janitor. */
export class Leader {
  readonly watches: Watches;
  readonly watcher: Watcher;
  readonly #controllers: Stoppable[];
  readonly #events: EventRecorder;
  readonly #outboxes?: Outboxes;
  readonly #fingerprint: string;

  constructor({ config, kube, runs, metrics, log }: LeaderOptions) {
    const watches = new Watches({
      kube,
      log,
      namespaces: config.namespaces,
      onGap: (resource) => this.watcher.afterGap(resource),
      onFilled: () => this.watcher.startMissing(),
    });
    this.watches = watches;
    this.#events = new EventRecorder(kube, { component: 'sandglass' }, log);
    this.watcher = new Watcher({
      routes: config.kinds.map(({ routes }) => ({
        ...routes,
        related: [...routes.related, ...(routes.optional?.(config.settings) ?? [])],
      })),
      watches,
      runs,
      resyncIntervalMs: config.resyncSeconds * 1000,
      log,
      onDelivery: (kind, result) => metrics.signals.inc({ kind, result }),
      onUndelivered: (request, problem, occasion) => {
        const served = config.kinds.find(({ routes }) => kindKeyOf(routes.kind) === kindKeyOf(request));
        const message = `Temporal has not taken the last change, which waits until it does: ${problem}`;
        const event = { type: 'Warning', reason: UNDELIVERED, message, occasion } as const;
        if (served) void this.#events.record(served.routes.kind.resource, request, event);
      },
      onEnded: metrics.onEnded,
      onReplaced: (kind) => metrics.runsReplaced.inc({ kind }),
    });
    this.#controllers = config.kinds.flatMap(
      ({ janitor }) => janitor?.({ kube, watches, log, settings: config.settings }) ?? [],
    );
    const { receivers } = config;
    const kinds = config.kinds.map(({ routes }) => routes.kind);
    this.#outboxes =
      receivers && new Outboxes({ kinds, watches, receivers: () => receivers.current, runs, log });
    this.#fingerprint = fingerprintOf(config, watches.signature);
  }

  /** For the next renewal of the Lease. */
  checkpoint(): Record<string, string> {
    return checkpointMarks(this.watcher.checkpoint(), this.#fingerprint);
  }

  /** `lease` is as the last leader left it. */
  async run(signal: AbortSignal, lease: Lease | undefined): Promise<void> {
    await Promise.all([
      this.watches.run(signal, readCheckpoint(lease, this.#fingerprint)),
      this.watcher.run(signal),
      this.#outboxes?.run(signal),
      reportRefusals({ kinds: this.watcher.kinds, watches: this.watches, events: this.#events }, signal),
    ]);
    await Promise.all(this.#controllers.map((controller) => controller.stop()));
  }
}
