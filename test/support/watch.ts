import { pino } from 'pino';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import type { KubeClient } from '../../src/kube/client.js';
import { Reflector, type Sink } from '../../src/kube/reflector.js';
import { eventually } from './eventually.js';

/** The sandbox has one etcd, so this orders writes even across resources. */
export function versionOf({ metadata }: KubeObject): number {
  return Number(metadata.resourceVersion);
}

/** For the message of a wait that has timed out. */
export function quote(object: KubeObject): string {
  return JSON.stringify({ ...object, metadata: { ...object.metadata, managedFields: undefined } });
}

/** Every version of one object that a watch has shown. */
export class History<T extends KubeObject> {
  /** Oldest first. */
  readonly versions: T[] = [];
  readonly seenAt = new Map<T, number>();
  goneAt?: number;
  /** The version of its deletion. */
  goneIn?: number;

  get latest(): T | undefined {
    return this.versions.at(-1);
  }

  until(description: string, holds: (object: T) => unknown): Promise<T> {
    return eventually(description, () => {
      const { latest } = this;
      if (latest && !holds(latest)) throw new Error(`it is ${quote(latest)}`);
      return latest;
    });
  }

  /** Resolves to the time at which it was seen to be gone. */
  gone(extraMs = 0): Promise<number> {
    return eventually(
      'an object to go',
      () => {
        if (this.goneAt === undefined && this.latest) throw new Error(`it is ${quote(this.latest)}`);
        return this.goneAt;
      },
      extraMs,
    );
  }
}

/** Records one resource, so that a wait costs the API server nothing and misses no version. */
export class Watch<T extends KubeObject> implements Sink<T> {
  /** Each is called after a change, with the last version of its object. */
  readonly listeners = new Set<(object: T) => void>();
  readonly #histories = new Map<string, History<T>>();
  readonly #stored = new Map<string, T>();

  /** Resolves once it has listed what exists. It ends when `signal` aborts. */
  static async start<T extends KubeObject>(
    kube: KubeClient,
    resource: ApiResource<T>,
    namespace: string | undefined,
    signal: AbortSignal,
  ): Promise<Watch<T>> {
    const sink = new Watch<T>();
    const log = pino({ level: 'silent' });
    const reflector = new Reflector({ kube, resource, selection: { namespace }, sink, log });
    void reflector.run(signal);
    await eventually(`a list of ${resource.plural}`, () => {
      if (reflector.stats.lists === 0) throw new Error(reflector.problem ?? 'their CRD is absent');
      return true;
    });
    return sink;
  }

  of(uid: string): History<T> {
    const history = this.#histories.get(uid) ?? new History<T>();
    this.#histories.set(uid, history);
    return history;
  }

  /** The latest version of each object that still exists. */
  stored(): T[] {
    return [...this.#stored.values()];
  }

  /** Every version of every object, in the order of their writes. */
  versions(): T[] {
    const all = [...this.#histories.values()].flatMap(({ versions }) => versions);
    return all.sort((a, b) => versionOf(a) - versionOf(b));
  }

  put(object: T): void {
    const history = this.of(object.metadata.uid);
    history.versions.push(object);
    history.seenAt.set(object, Date.now());
    this.#stored.set(object.metadata.uid, object);
    for (const listener of this.listeners) listener(object);
  }

  remove(uid: string, resourceVersion?: string): void {
    const history = this.of(uid);
    history.goneAt = Date.now();
    if (resourceVersion) history.goneIn = Number(resourceVersion);
    this.#stored.delete(uid);
    for (const listener of this.listeners) listener(history.latest!);
  }
}
