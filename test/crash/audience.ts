import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { type EventName, EVENTS } from '../../src/api/notifications/message.js';
import type { CloudEvent } from '../../src/domain/notifications/formats/webhook.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { startWebhook, type Webhook } from '../../src/sandbox/webhook.js';

/** More than the trials that run at once. One that is stopped at a write would hold up others of its receiver. */
const RECEIVERS = Array.from({ length: 48 }, (_, index) => `hook-${index}`);

/** The sweep's receivers, and what they have heard of each request, by its name. */
export class Audience {
  webhook!: Webhook;
  readonly #conditions = new Map<unknown, () => boolean>();

  static async start(sandbox: Sandbox): Promise<Audience> {
    const audience = new Audience();
    // Otherwise the length of an outage would decide whether a stall is told.
    const receivers = RECEIVERS.map((name) => ({ name, events: EVENTS, for: '24h' }));
    const takes = ({ data }: CloudEvent) => audience.#conditions.get(data.name)?.() ?? true;
    audience.webhook = await startWebhook(sandbox, receivers, takes);
    return audience;
  }

  /** Names a receiver for the request, which is down for it unless `isUp`. */
  receiverFor(request: string, isUp = () => true): string {
    this.#conditions.set(request, isUp);
    return RECEIVERS[this.#conditions.size % RECEIVERS.length]!;
  }

  /** Each message once, in the order in which they were first taken. */
  heard(request: string): CloudEvent[] {
    const taken = this.#callsOf(request).filter(({ wasTaken }) => wasTaken);
    return [...new Map(taken.map(({ event }) => [event.id, event])).values()];
  }

  /** A message may come again, but only as it came the first time. */
  assertHeard(request: string, events: EventName[]): void {
    const heard = this.heard(request);
    const types = heard.map(({ type }) => type.replace('dev.sandglass.', ''));
    assert.equal(types.join(), events.join(), `it told of ${types.join(', ') || 'nothing'}`);
    for (const { event } of this.#callsOf(request)) {
      const isSame = heard.some((each) => isDeepStrictEqual(each, event));
      assert.ok(isSame, `a message changed between two tries: ${JSON.stringify([event, ...heard])}`);
    }
  }

  #callsOf(request: string) {
    return this.webhook.calls.filter(({ event }) => event.data.name === request);
  }
}
