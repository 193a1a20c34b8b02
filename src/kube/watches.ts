import type { Logger } from 'pino';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { pause } from './backoff.js';
import type { KubeClient } from './client.js';
import { type Position, Reflector, type Sink } from './reflector.js';

const STALLED_MS = 4000;

interface WatchesOptions {
  kube: KubeClient;
  /** Default: all. */
  namespaces?: string[];
  log: Logger;
  /** Called when changes to a resource may have gone unseen. */
  onGap?: (resource: ApiResource) => void;
  onFilled?: () => void;
}

/** One watch per resource and namespace, however many caches it feeds. */
export class Watches {
  readonly reflectors: Reflector<KubeObject>[] = [];
  /** `filling`: with objects that have not changed. `catchingUp`: on what an earlier leader may have seen. */
  phase: 'filling' | 'catchingUp' | 'live' = 'filling';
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

  /** What positions are of, in their order. */
  get signature(): string {
    return [...this.#sinks.keys()].map(({ apiVersion, plural }) => `${apiVersion}/${plural}`).join();
  }

  /**
   * Fills the caches, gives them what has changed since `from`, the positions of an earlier leader, and keeps
   * them up to date until `signal` aborts.
   */
  async run(signal: AbortSignal, from?: Position[]): Promise<void> {
    const { namespaces, onGap, onFilled, ...options } = this.#options;
    for (const [resource, sinks] of this.#sinks) {
      const sink: Sink<KubeObject> = {
        put: (object) => tellAll(sinks, (each) => each.put(object)),
        remove: (uid) => tellAll(sinks, (each) => each.remove(uid)),
      };
      const shared = { ...options, resource, sink, onGap: () => onGap?.(resource) };
      for (const namespace of (resource.namespaced ? namespaces : undefined) ?? [undefined])
        this.reflectors.push(new Reflector({ ...shared, selection: { namespace } }));
    }
    const lists = new Map(
      this.reflectors.map((reflector, index) => [reflector, reflector.resume(from?.[index], signal)]),
    );
    // A change finds its requests only once their cache is filled too.
    const filled = Promise.all(
      [...lists].map(([reflector, list]) => untilDoneOrStalled(reflector, list)),
    ).then(() => {
      this.phase = 'live';
      onFilled?.();
    });
    await Promise.all(
      [...lists].map(async ([reflector, list]) => {
        const [catchUp] = await Promise.all([list, filled]);
        this.phase = 'catchingUp';
        const isWhole = catchUp();
        this.phase = 'live';
        if (!isWhole) onGap?.(reflector.resource);
        await reflector.run(signal);
      }),
    );
  }
}

/** An API that hangs must not hold up the others. Whatever it lists later counts as a change. */
async function untilDoneOrStalled({ stats }: Reflector<KubeObject>, list: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  void list.then(() => done.abort());
  while (!done.signal.aborted && Date.now() - stats.lastContact < STALLED_MS)
    await pause(STALLED_MS / 10, done.signal);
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
