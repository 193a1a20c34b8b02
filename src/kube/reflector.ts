import type { Logger } from 'pino';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { type Backoff, backoffMs, pause, stopped } from './backoff.js';
import type { KubeClient, Selection } from './client.js';
import { hasReason, KubeError, messageOf } from './errors.js';

const RETRY: Backoff = { initialMs: 250, maxMs: 5000 };
const RELIST_EVERY_MS = 3_600_000;
/** How many whole objects `resume` holds at once. */
const CHANGES_AT_MOST = 2000;

/** How far a watch has come, and how many objects there were then. */
export interface Position {
  version: number;
  count: number;
}

/** Where a reflector delivers. Both methods are synchronous: they note the change and return. */
export interface Sink<T> {
  put(object: T): void;
  /** `resourceVersion` is that of the deletion, unless only a list has shown that the object is gone. */
  remove(uid: string, resourceVersion?: string): void;
}

interface ReflectorOptions<T extends KubeObject> {
  kube: KubeClient;
  resource: ApiResource<T>;
  selection?: Selection;
  sink: Sink<T>;
  log: Pick<Logger, 'info' | 'warn' | 'error'>;
  /** Called after a list that follows lost events, when a change and its undoing may both have been missed. */
  onGap?: () => void;
  /** The shortest life of one watch request; each gets up to twice that. Default: 60. */
  watchSeconds?: number;
}

/**
 * Keeps a sink in step with the API server, whatever happens: list, watch from the list's version,
 * watch again from the last version seen, and list again once that version has expired.
 */
export class Reflector<T extends KubeObject> {
  /** `absent`: the CRD is not installed, and is polled for. */
  state: 'listing' | 'watching' | 'absent' | 'failing' = 'listing';
  readonly stats = { lists: 0, watches: 0, lastContact: Date.now() };
  readonly #options: ReflectorOptions<T>;
  /** By UID, so that an object deleted and created again in a gap is seen as two. */
  #known = new Set<string>();
  #version?: string;
  #listedAt = 0;
  #failure = '';
  #isForbidden = false;

  constructor(options: ReflectorOptions<T>) {
    this.#options = options;
  }

  get resource(): ApiResource {
    return this.#options.resource;
  }

  /** Why the sink may be out of date, if it may. */
  get problem(): string | undefined {
    if (this.state === 'listing') return `still listing ${this.resource.plural}`;
    return this.state === 'failing' ? this.#failure : undefined;
  }

  /** The API server's words, while it does not let us watch. */
  get refusal(): string | undefined {
    return this.#isForbidden ? this.problem : undefined;
  }

  get namespace(): string | undefined {
    return this.#options.selection?.namespace;
  }

  get position(): Position {
    return { version: Number(this.#version ?? 0), count: this.#known.size };
  }

  /**
   * Makes the first list, for a sink that takes over from one at `from`. It is given the objects that have not
   * changed since. The function that this resolves to gives it the others, as they were and as they are, and
   * returns whether that was every change. Never rejects.
   */
  async resume(from: Position | undefined, signal: AbortSignal): Promise<() => boolean> {
    const { resource, selection = {} } = this.#options;
    const kube = this.#options.kube.withSignal(signal);
    const [listed, earlier, later] = [new Set<string>(), [] as T[], [] as T[]];
    let version: string;
    try {
      version = await kube.listEach(resource, selection, (object) => {
        listed.add(object.metadata.uid);
        this.stats.lastContact = Date.now();
        const isNewer = Number(object.metadata.resourceVersion) > (from?.version ?? Infinity);
        if (isNewer && later.length < CHANGES_AT_MOST) later.push(object);
        else this.#put(object);
      });
    } catch (error) {
      if (!stopped(signal)) this.#failed(error);
      return () => from?.count === 0 && this.#known.size === 0;
    }

    const isInReach = from !== undefined && from.version <= Number(version) && later.length < CHANGES_AT_MOST;
    const lacking = isInReach ? from.count - this.#known.size : 0;
    if (lacking > 0 && lacking < CHANGES_AT_MOST) {
      await kube
        .listEach(resource, { ...selection, asOf: String(from?.version) }, (object) => {
          if (!this.#known.has(object.metadata.uid) && earlier.length <= lacking) earlier.push(object);
        })
        // Too long ago, which the count then shows.
        .catch(() => undefined);
    }
    return () => {
      for (const object of [...earlier, ...later]) this.#put(object);
      this.#keepOnly(listed);
      [this.#version, this.#listedAt] = [version, Date.now()];
      this.stats.lists++;
      return isInReach && earlier.length === lacking;
    };
  }

  /** Never rejects, and resolves only after `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    const kube = this.#options.kube.withSignal(signal);
    for (let failures = 0; !signal.aborted;) {
      const startedAt = performance.now();
      let retryAfterMs = 0;
      try {
        if (Date.now() - this.#listedAt > RELIST_EVERY_MS) this.#version = undefined;
        await this.#watch(kube, this.#version ?? (await this.#list(kube)));
      } catch (error) {
        if (stopped(signal)) return;
        this.#failed(error);
        if (error instanceof KubeError) retryAfterMs = error.retryAfterMs ?? 0;
      }
      // A watch that ends at once counts as a failure too, or we would flood the server with them.
      const lasted = this.state === 'watching' && performance.now() - startedAt > 1000;
      failures = lasted ? 0 : failures + 1;
      if (failures > 0) await pause(Math.max(backoffMs(RETRY, failures), retryAfterMs), signal);
    }
  }

  async #list(kube: KubeClient): Promise<string> {
    const { resource, selection = {}, onGap } = this.#options;
    const listed = new Set<string>();
    this.#version = await kube.listEach(resource, selection, (object) => {
      listed.add(object.metadata.uid);
      this.#put(object);
    });
    this.#keepOnly(listed);
    if (this.stats.lists++ > 0 && this.#listedAt === 0) onGap?.();
    this.#listedAt = Date.now();
    return this.#version;
  }

  async #watch(kube: KubeClient, resourceVersion: string): Promise<void> {
    const { resource, selection = {}, sink, log, watchSeconds = 60 } = this.#options;
    this.stats.watches++;
    await kube.watch(resource, selection, {
      resourceVersion,
      timeoutSeconds: Math.round(watchSeconds * (1 + Math.random())),
      onOpen: () => {
        if (this.state === 'failing' || this.state === 'absent') log.info(`watching ${resource.plural}`);
        this.state = 'watching';
        this.stats.lastContact = Date.now();
      },
      onEvent: ({ type, object }) => {
        if (type === 'ADDED' || type === 'MODIFIED') this.#put(object);
        const { uid, resourceVersion } = object.metadata;
        if (type === 'DELETED' && this.#known.delete(uid)) sink.remove(uid, resourceVersion);
        this.#version = resourceVersion;
        this.stats.lastContact = Date.now();
      },
    });
  }

  #put(object: T): void {
    this.#known.add(object.metadata.uid);
    try {
      this.#options.sink.put(object);
    } catch (error) {
      // One object that we cannot read must not hide the others.
      const { namespace, name } = object.metadata;
      this.#options.log.error({ err: error, kind: this.resource.kind, namespace, name }, 'skipped an object');
    }
  }

  #keepOnly(uids: Set<string>): void {
    const gone = [...this.#known].filter((uid) => !uids.has(uid));
    this.#known = uids;
    for (const uid of gone) this.#options.sink.remove(uid);
  }

  #failed(error: unknown): void {
    const { resource, log } = this.#options;
    // Only a lost connection leaves the version good to resume from.
    if (!hasReason(error, 'Unreachable', 'TooManyRequests')) {
      this.#version = undefined;
      this.#listedAt = 0;
    }
    if (error instanceof KubeError && error.code === 410) return;
    if (hasReason(error, 'ResourceAbsent')) {
      if (this.state !== 'absent') {
        log.info(`${resource.plural} of ${resource.apiVersion} are not installed; waiting for their CRD`);
      }
      this.state = 'absent';
      this.stats.lastContact = Date.now();
      this.#keepOnly(new Set());
      return;
    }
    const failure = `cannot watch ${resource.plural}: ${messageOf(error)}`;
    if (this.state !== 'failing' || failure !== this.#failure) log.warn(failure);
    this.state = 'failing';
    this.#failure = failure;
    this.#isForbidden = hasReason(error, 'Forbidden');
  }
}
