import { createHash } from 'node:crypto';
import type { Logger } from 'pino';
import type { ApiResource, ObjectRef } from '../api/core/meta.js';
import { type Event, events, type EventSpec } from '../api/core/objects.js';
import type { KubeClient } from './client.js';
import { ignoring, messageOf } from './errors.js';

const MAX_MESSAGE_LENGTH = 2048;

/** Writes Events. One is recorded once, however often it is given, so steps can be repeated freely. */
export class EventRecorder {
  readonly #kube: KubeClient;
  readonly #source: Event['source'];
  readonly #log: Logger;

  constructor(kube: KubeClient, source: Event['source'], log: Logger) {
    this.#kube = kube;
    this.#source = source;
    this.#log = log;
  }

  /** Never rejects: a lost Event must not hold up the work that it tells of. */
  async record(
    { apiVersion, kind }: ApiResource,
    { namespace, name, uid }: ObjectRef,
    { type, reason, message, occasion, transition }: EventSpec,
  ): Promise<void> {
    const digest = createHash('sha256')
      .update(JSON.stringify([uid, reason, transition ?? message, occasion]))
      .digest('hex');
    const stem = name.slice(0, 200).replace(/(?<![^a-z0-9])[^a-z0-9]+$/, '');
    const time = new Date(this.#kube.now()).toISOString();
    const created = this.#kube.create(events, {
      metadata: { namespace: namespace ?? 'default', name: `${stem}.${digest.slice(0, 16)}` },
      involvedObject: { apiVersion, kind, namespace, name, uid },
      type,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      source: this.#source,
      count: 1,
      firstTimestamp: time,
      lastTimestamp: time,
    });
    try {
      if (await ignoring(created, 'AlreadyExists'))
        this.#log.info({ kind, namespace, name, reason }, message);
    } catch (error) {
      this.#log.warn({ kind, namespace, name, reason }, `${message} (no Event: ${messageOf(error)})`);
    }
  }
}
