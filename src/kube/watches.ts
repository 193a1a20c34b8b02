import type { Logger } from 'pino';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import type { KubeClient } from './client.js';
import { Reflector, type Sink } from './reflector.js';

interface WatchesOptions {
  kube: KubeClient;
  /** Default: all. */
  namespaces?: string[];
  log: Logger;
  onGap?: () => void;
}

/** One watch per resource and namespace, however many caches it feeds. */
export class Watches {
  readonly reflectors: Reflector<KubeObject>[] = [];
  readonly #options: WatchesOptions;
  readonly #sinks = new Map<ApiResource, Sink<KubeObject>[]>();

  constructor(options: WatchesOptions) {
    this.#options = options;
  }

  /** Call before `run`. */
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

  async run(signal: AbortSignal): Promise<void> {
    const { namespaces, ...options } = this.#options;
    for (const [resource, sinks] of this.#sinks) {
      const sink: Sink<KubeObject> = {
        put: (object) => tellAll(sinks, (each) => each.put(object)),
        remove: (uid) => tellAll(sinks, (each) => each.remove(uid)),
      };
      for (const namespace of (resource.namespaced ? namespaces : undefined) ?? [undefined]) {
        this.reflectors.push(new Reflector({ ...options, resource, selection: { namespace }, sink }));
      }
    }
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
