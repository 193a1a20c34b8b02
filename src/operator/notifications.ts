import type { Logger } from 'pino';
import { Counter, Gauge, type Registry } from 'prom-client';
import type { Notifying } from '../activities/engine/announcer.js';
import { type DeliveryActivities, deliveryActivities } from '../activities/notifications/index.js';
import type { Receiver } from '../api/notifications/delivery.js';
import { type RequestKind, timelineUrl, workflowIdOf } from '../api/request.js';
import type { KubeClient } from '../kube/client.js';
import type { Runs } from '../temporal/runs.js';
import type { OperatorConfig } from './config.js';
import { KINDS } from './kinds.js';

const RESULTS = ['sent', 'failed', 'dropped'];

/** One replica's part in notifications, with their metrics. */
export class Notifications {
  readonly #results: Counter<'receiver' | 'result'>;
  readonly #kinds: RequestKind[] = KINDS.map(({ routes }) => routes.kind);
  readonly #receivers = (): Receiver[] => this.config.receivers?.current ?? [];

  constructor(
    private readonly config: OperatorConfig,
    registry: Registry,
    private readonly log: Logger,
  ) {
    const [file, receivers, registers] = [config.receivers, this.#receivers, [registry]];
    this.#results = new Counter({
      name: 'sandglass_notifications_total',
      help: 'Messages that were sent or dropped, and calls that failed.',
      labelNames: ['receiver', 'result'],
      registers,
      collect(): void {
        // Prometheus sees no increase in a series that begins at 1.
        for (const { name } of receivers())
          for (const result of RESULTS) this.inc({ receiver: name, result }, 0);
      },
    });
    new Gauge({
      name: 'sandglass_notifications_file_valid',
      help: '0 while --notifications-file has a mistake, and its last good receivers are in use.',
      registers,
      collect(): void {
        if (file) this.set(Number(file.problem === undefined));
        else this.remove({});
      },
    });
  }

  /** With no file, steps do nothing for notifications. */
  forSteps(runs: Runs): Notifying | undefined {
    const offer: Notifying['offer'] = (...args) => runs.offer(...args);
    return this.config.receivers && { receivers: this.#receivers, kinds: this.#kinds, offer };
  }

  /** Also with no file, so that a delivery left open from when there was one can end. */
  activities(kube: KubeClient, clusterId: string): DeliveryActivities {
    const { uiUrl, temporal } = this.config;
    return deliveryActivities({
      kube,
      log: this.log,
      receivers: this.#receivers,
      kinds: this.#kinds,
      targets: KINDS.flatMap(({ targets = [] }) => targets),
      clusterId,
      timelineOf: ({ request, runId }) =>
        uiUrl && runId && timelineUrl(uiUrl, temporal.namespace, workflowIdOf(request), runId),
      onResult: (receiver, result, count) => this.#results.inc({ receiver, result }, count),
    });
  }
}
