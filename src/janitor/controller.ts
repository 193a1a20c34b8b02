import type { Logger } from 'pino';
import { type ApiResource, type KubeObject, type ObjectRef, refOf } from '../api/core/meta.js';
import type { Settings } from '../api/settings.js';
import { Cache } from '../kube/cache.js';
import type { KubeClient } from '../kube/client.js';
import { messageOf, retryOnConflict } from '../kube/errors.js';
import type { Watches } from '../kube/watches.js';
import { WorkQueue } from '../kube/work-queue.js';

export interface JanitorContext {
  kube: KubeClient;
  watches: Watches;
  settings: Settings;
  log: Logger;
}

/** Starts a kind's controllers: the few idempotent writes that must not wait for Temporal. */
export type Janitor = (context: JanitorContext) => Stoppable[];

export interface Stoppable {
  stop(): Promise<void>;
}

interface ControllerOptions<T extends KubeObject> {
  resource: ApiResource<T>;
  /**
   * The keys of whatever tidying it depends on, or `undefined` if the object needs nothing.
   * The object is tidied when they change, and when `recheckOnEnd` sees one of them end.
   */
  dependsOn: (object: T) => string[] | undefined;
  /** Gets the object as it is now, and runs again if a write loses a race. */
  tidy: (object: T) => Promise<unknown>;
}

/** Watches one resource, and tidies the objects that need it. */
export class Controller<T extends KubeObject> implements Stoppable {
  readonly #candidates: Cache<T, { ref: ObjectRef; keys: string[] }>;
  readonly #queue: WorkQueue;
  readonly #watches: Watches;

  constructor({ kube, watches, log }: JanitorContext, { resource, dependsOn, tidy }: ControllerOptions<T>) {
    this.#watches = watches;
    this.#queue = new WorkQueue({
      concurrency: 8,
      backoff: { initialMs: 250, maxMs: 10_000 },
      work: (uid) =>
        retryOnConflict(async () => {
          const ref = this.#candidates.get(uid)?.ref;
          const object = ref && (await kube.find(resource, ref));
          if (object) await tidy(object);
        }),
      onError: (uid, error) =>
        log.warn(
          { kind: resource.kind, ...this.#candidates.get(uid)?.ref },
          `cannot tidy up: ${messageOf(error)}`,
        ),
    });
    this.#candidates = watches.feed(
      resource,
      new Cache<T, { ref: ObjectRef; keys: string[] }>({
        project: (object) => {
          const keys = dependsOn(object);
          return keys && { ref: refOf(object), keys };
        },
        keys: ({ keys }) => keys,
        onChange: (_, after) => after && this.#queue.add(after.ref.uid),
      }),
    );
  }

  /** Tidies again whatever depends on an object that stops being live, or is deleted while it is. */
  recheckOnEnd<D extends KubeObject>(
    resource: ApiResource<D>,
    keyIfLive: (object: D) => string | undefined,
  ): this {
    const onChange = (key: string | undefined): void => {
      for (const { ref } of key ? this.#candidates.lookup(key) : []) this.#queue.add(ref.uid);
    };
    this.#watches.feed(resource, new Cache({ project: keyIfLive, onChange }));
    return this;
  }

  recheckIn(uid: string, ms: number): void {
    this.#queue.add(uid, ms);
  }

  stop(): Promise<void> {
    return this.#queue.stop();
  }
}
