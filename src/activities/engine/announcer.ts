import type { Logger } from 'pino';
import { controllerOf, type KubeObject } from '../../api/core/meta.js';
import { type EventSpec, namespaces } from '../../api/core/objects.js';
import { MINUTE, SECOND } from '../../api/core/time.js';
import type { Receiver } from '../../api/notifications/delivery.js';
import type { Message } from '../../api/notifications/message.js';
import { type Outbox, readOutbox, UNSENT_KEPT } from '../../api/notifications/outbox.js';
import type { Standing } from '../../api/notifications/standing.js';
import { NOTIFY, OUTBOX } from '../../api/notifications/wire.js';
import { type RequestKind, UNSEEN } from '../../api/request.js';
import { newsOf, unsentOf } from '../../domain/notifications/messages.js';
import { standingOf } from '../../domain/notifications/standing.js';
import { mayUse, needs, subscribersOf } from '../../domain/notifications/subscriptions.js';
import { advance, baseline, keyOf, steadied } from '../../domain/notifications/transitions.js';
import type { KubeClient } from '../../kube/client.js';
import { classify, hasReason, ignoring, messageOf, retryOnConflict } from '../../kube/errors.js';

/** Another writer, such as the agent, can move a request on before its first step. */
const NEW_FOR_MS = 5 * MINUTE;

export interface Notifying {
  receivers: () => Receiver[];
  /** To tell a request's parent from any other owner. */
  kinds: RequestKind[];
  offer: (receiver: Receiver, messages: Message[]) => Promise<void>;
}

interface Surroundings {
  kube: KubeClient;
  log: Logger;
  runId?: string;
  /** The step is its run's first. */
  isFirst: boolean;
  recordEvent: (event: EventSpec) => Promise<void>;
}

/**
 * Records what one attempt of a step finds to be news, and hands it to the receivers' workflows. It looks at each
 * reading of the request and after each pass, so no crash lets a transition be overwritten untold.
 */
export class Announcer<T extends KubeObject> {
  #subscribers?: { annotation?: string; found: Promise<Receiver[]> };
  #offering: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly kind: RequestKind<T>,
    private readonly notifying: Notifying,
    private readonly surroundings: Surroundings,
  ) {}

  /** Never rejects. The leader offers again whatever has not got through. */
  get done(): Promise<unknown> {
    return this.#offering;
  }

  /** Resolves to the request with its record, unless someone else has written it meanwhile. */
  async announce(request: T): Promise<T> {
    const { kube, recordEvent } = this.surroundings;
    try {
      return await this.#record(request).catch(async (error: unknown) => {
        if (classify(error) !== 'conflict' && !hasReason(error, 'NotFound')) throw error;
        await retryOnConflict(async () => {
          const latest = await kube.find(this.kind.resource, request.metadata);
          await this.#record(latest ?? request, latest === undefined);
        });
        return request;
      });
    } catch (error) {
      if (classify(error) !== 'lasting') throw error;
      await recordEvent({
        type: 'Warning',
        reason: 'NotifyFailed',
        message: `Cannot notify: ${messageOf(error)}`,
      });
      return request;
    }
  }

  /** Resolves once Temporal has all that is unsent, so that the request may go. */
  async handOver(request: T, outbox = readOutbox(request)): Promise<void> {
    const { receivers, offer } = this.notifying;
    const unsent = unsentOf(this.kind, request, outbox);
    const offers = receivers().flatMap((receiver) => {
      const messages = unsent.get(receiver.name);
      return messages && mayUse(receiver, request.metadata.namespace) ? offer(receiver, messages) : [];
    });
    await Promise.all(offers);
  }

  async #record(request: T, isGone = false): Promise<T> {
    const { kind, surroundings } = this;
    const { kube, runId, log } = surroundings;
    const subscribers = await this.#subscribersOf(request);
    if (subscribers.length === 0) return request;
    const stored = readOutbox(request);
    const standing = steadied(stored?.standing, standingOf(kind, request));
    if (stored && keyOf(stored.standing) === keyOf(standing)) return request;

    const now = kube.now();
    const { outbox, transitions } = advance(stored ?? this.#baseline(request, standing, now), standing, now);
    const added = transitions.flatMap((transition): Outbox['unsent'] => {
      const to = subscribers.filter((receiver) => needs(receiver, transition)).map(({ name }) => name);
      return to.length > 0
        ? [{ news: { ...newsOf(kind, request, standing, transition, now), runId }, to }]
        : [];
    });
    const next = { ...outbox, unsent: [...outbox.unsent, ...added].slice(-UNSENT_KEPT) };
    const patch = { metadata: { annotations: { [OUTBOX]: JSON.stringify(next) } } };
    const written = isGone ? request : ((await kube.patch<KubeObject>(kind.resource, request, patch)) as T);
    if (added.length > 0)
      this.#offering = this.#offering
        .then(() => this.handOver(request, next))
        .catch((error: unknown) => log.warn(`cannot queue a notification yet: ${messageOf(error)}`));
    return written;
  }

  /** A receiver that is new to a request hears nothing of its past. */
  #baseline(request: T, standing: Standing, now: number): Outbox {
    const { uid, creationTimestamp } = request.metadata;
    const isNew =
      this.kind.summarise(request).message === UNSEEN ||
      (this.surroundings.isFirst && now - Date.parse(creationTimestamp) < NEW_FOR_MS);
    // Its outbox may have been removed, and a number that was used before would be taken for a repeat.
    return isNew ? baseline(uid, { state: 'waiting' }) : baseline(uid, standing, Math.floor(now / SECOND));
  }

  /** Its parent and its Namespace are read once for each step. */
  #subscribersOf(request: T): Promise<Receiver[]> {
    const annotation = request.metadata.annotations?.[NOTIFY];
    if (!this.#subscribers || this.#subscribers.annotation !== annotation)
      this.#subscribers = { annotation, found: this.#findSubscribers(request, annotation) };
    return this.#subscribers.found;
  }

  async #findSubscribers(request: T, own: string | undefined): Promise<Receiver[]> {
    const { kube, recordEvent } = this.surroundings;
    const receivers = this.notifying.receivers();
    const owner = controllerOf(request);
    const parent = this.notifying.kinds.find(
      ({ resource }) => resource.kind === owner?.kind && resource.apiVersion === owner.apiVersion,
    );
    // A parent that ends speaks for its children, and the children of one that lives on speak for it.
    if ((parent && !parent.isLongLived) ?? this.kind.isRewritten?.(request)) return [];

    const { namespace } = request.metadata;
    const isAsked = receivers.some(
      (receiver) => receiver.subscribe === 'annotated' && mayUse(receiver, namespace),
    );
    const above = await Promise.all([
      isAsked && parent && owner ? kube.find(parent.resource, { namespace, ...owner }) : undefined,
      isAsked && namespace ? ignoring(kube.find(namespaces, { name: namespace }), 'Forbidden') : undefined,
    ]);
    const inherited = above.map((object) => object?.metadata.annotations?.[NOTIFY]);
    const { subscribers, problem } = subscribersOf(receivers, namespace, [own, ...inherited]);
    if (problem) await recordEvent({ type: 'Warning', reason: 'UnknownReceiver', message: problem });
    return subscribers;
  }
}
