import { isDeepStrictEqual } from 'node:util';
import type { KubeObject } from '../api/core/meta.js';
import type { Sink } from './reflector.js';

interface CacheOptions<T, P> {
  /** The fields that matter, as plain data. `undefined` leaves the object out. */
  project: (object: T) => P | undefined;
  /** The keys under which `lookup` finds a projection. */
  keys?: (projection: P) => string[];
  /** Called when a projection appears, changes or goes, and for no other change. */
  onChange?: (before: P | undefined, after: P | undefined) => void;
}

/** Projections of watched objects, by UID and by index key. */
export class Cache<T extends KubeObject, P> implements Sink<T> {
  readonly #options: CacheOptions<T, P>;
  readonly #byUid = new Map<string, P>();
  readonly #byKey = new Map<string, Set<P>>();

  constructor(options: CacheOptions<T, P>) {
    this.#options = options;
  }

  get(uid: string): P | undefined {
    return this.#byUid.get(uid);
  }

  lookup(key: string): P[] {
    return [...(this.#byKey.get(key) ?? [])];
  }

  values(): P[] {
    return [...this.#byUid.values()];
  }

  put(object: T): void {
    this.#set(object.metadata.uid, this.#options.project(object));
  }

  remove(uid: string): void {
    this.#set(uid, undefined);
  }

  #set(uid: string, after: P | undefined): void {
    const { keys = (): string[] => [], onChange } = this.#options;
    const before = this.#byUid.get(uid);
    if (isDeepStrictEqual(before, after)) return;

    if (before !== undefined) {
      this.#byUid.delete(uid);
      for (const key of keys(before)) {
        const entries = this.#byKey.get(key);
        entries?.delete(before);
        if (entries?.size === 0) this.#byKey.delete(key);
      }
    }
    if (after !== undefined) {
      this.#byUid.set(uid, after);
      for (const key of keys(after)) this.#byKey.set(key, (this.#byKey.get(key) ?? new Set<P>()).add(after));
    }
    onChange?.(before, after);
  }
}
