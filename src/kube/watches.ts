import type { Logger } from 'pino';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import type { KubeClient } from './client.js';
import { type Position, Reflector, type Sink } from './reflector.js';

interface WatchesOptions {
  kube: KubeClient;
  /** Default: all. */
  namespaces?: string[];
  log: Logger;
  /** Called with the resources of which changes may have gone unseen. */
  onGap?: (resources: ApiResource[]) => void;
}

/** One watch per resource and namespace, however many caches it feeds. */
export class Watches {
  readonly reflectors: Reflector<KubeObject>[] = [];
  /** While the caches are first filled, with objects that have not changed. */
  isFilling = true;
  readonly #options: WatchesOptions;
  readonly #sinks = new Map<ApiResource, Sink<KubeObject>[]>();

  constructor(options: WatchesOptions) {
    this.#options = options;
  }

  /** Call before `resume`. */
  feed<T extends KubeObject, S extends Sink<T>>(resource: ApiResource<T>, sink: S): S {
    this.#sinks.set(resource, [...(this.#sinks.get(resource) ?? []), sink]);
    return sink;
  }

  covers(namespace: string | undefined): boolean {
    return namespace === undefined || (this.#options.namespaces?.includes(namespace) ?? true);
  }

  get problem(): string | undefined {
    return this.reflectors.find(({ problem }) => problem)?.problem;
  }

  /** Fills the caches, and then gives them what has changed since `from`, the positions of an earlier leader. */
  async resume(from: Position[] | undefined, signal: AbortSignal): Promise<void> {
    const { namespaces, onGap, ...options } = this.#options;
    for (const [resource, sinks] of this.#sinks) {
      const sink: Sink<KubeObject> = {
        put: (object) => tellAll(sinks, (each) => each.put(object)),
        remove: (uid) => tellAll(sinks, (each) => each.remove(uid)),
      };
      const shared = { ...options, resource, sink, onGap: () => onGap?.([resource]) };
      for (const namespace of (resource.namespaced ? namespaces : undefined) ?? [undefined])
        this.reflectors.push(new Reflector({ ...shared, selection: { namespace } }));
    }
    // A change finds its requests only once their cache is filled too.
    const catchUps = await Promise.all(
      this.reflectors.map((reflector, index) => reflector.resume(from?.[index], signal)),
    );
    this.isFilling = false;
    const behind = this.reflectors.filter((_, index) => !catchUps[index]?.());
    if (behind.length > 0) onGap?.(behind.map(({ resource }) => resource));
  }

  /** Call after `resume`. */
  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.reflectors.map((reflector) => reflector.run(signal)));
  }
}

/** An object that one cache cannot read must still reach the others, the janitor's above all. */
function tellAll<S>(sinks: S[], tell: (sink: S) => void): void {
  const errors: unknown[] = [];
  for (const sink of sinks) {
    try {
      tell(sink);
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}
