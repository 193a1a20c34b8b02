import { isDeepStrictEqual } from 'node:util';
import { REQUESTED_BY, unknownAnnotations } from '../api/core/annotations.js';
import { ON_BEHALF_OF, REASON } from '../api/core/audit.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { clipped } from '../api/description.js';
import { NOTIFY } from '../api/notifications/wire.js';
import { type Outcome, requestRefOf } from '../api/request.js';
import { needsRun } from '../domain/core/work.js';
import { Cache } from '../kube/cache.js';
import type { Watches } from '../kube/watches.js';
import type { WatchedRequest } from '../temporal/runs.js';
import type { Change } from './changes.js';
import { RateLimiter } from './rate-limiter.js';
import type { Projection, Routes, Timing } from './routes.js';

export type Entry = WatchedRequest & Projection & { isDegraded?: boolean; outcome?: Outcome };

export type OnEnded = (request: Entry, outcome: Outcome) => void;

type Wake = (request: WatchedRequest, change: Change) => void;

/** Follows the routes of one kind, and says which request should look again. */
export class KindWatcher {
  readonly routes: Routes;
  /** Besides the kind itself. */
  readonly related: ApiResource[];
  readonly #requests: Cache<KubeObject, Entry>;
  readonly #limiter = new RateLimiter();
  /** An aborted release can go on to a rollback, which is the same outcome again. */
  readonly #endedWithWork = new Map<string, Outcome>();

  constructor(routes: Routes, watches: Watches, wake: Wake, onEnded?: OnEnded) {
    this.routes = routes;
    const { resource } = routes.kind;
    // Kept out of the projection, where it would make every write a change.
    let resourceVersion = 0;
    this.#requests = watches.feed(
      resource,
      new Cache({
        project: (request) => {
          resourceVersion = Number(request.metadata.resourceVersion);
          return watches.covers(routes.kind.homeOf?.(request)) ? this.#project(request) : undefined;
        },
        keys: ({ keys }) => keys,
        onChange: (before, after) => {
          const request = after ?? (before && { ...before, hasWork: false });
          if (!request) return;
          const { uid } = request.ref;
          if (!request.hasWork) this.#limiter.forget(uid);
          const hasNewKeys = request.hasWork && request.keys.some((key) => !before?.keys.includes(key));
          if (watches.phase !== 'filling' && (hasNewKeys || matters(before, after)))
            wake(request, {
              kind: resource.kind,
              resourceVersion: after ? resourceVersion : Infinity,
              hasNewKeys,
            });
          const outcome = after ? after.outcome : 'Deleted';
          // The last leader has counted what ended after its checkpoint.
          const isNews = watches.phase !== 'catchingUp' && outcome !== this.#endedWithWork.get(uid);
          if (before && !before.outcome && outcome && isNews) onEnded?.(before, outcome);
          if (!request.hasWork) this.#endedWithWork.delete(uid);
          else if (outcome) this.#endedWithWork.set(uid, outcome);
        },
      }),
    );
    const wakeByKey = (key: string, kind: string, { rateLimited, settleMs = 0 }: Timing): void => {
      for (const request of this.#requests.lookup(key)) {
        const limitedMs = rateLimited ? this.#limiter.delayMs(request.ref.uid, Date.now()) : 0;
        wake(request, { kind, settleMs: settleMs + (request.settleMs ?? 0), limitedMs });
      }
    };
    this.related = routes.related.flatMap((follow) =>
      follow(watches, (key, kind, timing) => {
        if (watches.phase === 'filling') return;
        if (timing.takesEffectMs) setTimeout(wakeByKey, timing.takesEffectMs, key, kind, timing).unref();
        else wakeByKey(key, kind, timing);
      }),
    );
  }

  dependsOn(resource: ApiResource): boolean {
    return resource === this.routes.kind.resource || this.related.includes(resource);
  }

  find(uid: string): WatchedRequest | undefined {
    return this.#requests.get(uid);
  }

  withWork(): Entry[] {
    return this.#requests.values().filter(({ hasWork }) => hasWork);
  }

  #project(request: KubeObject): Entry {
    const { kind } = this.routes;
    const { keys, fields, settleMs, isTimed } = this.routes.project(request);
    const { title, change, outcome } = kind.summarise(request);
    const { annotations = {} } = request.metadata;
    return {
      ref: requestRefOf(kind, request),
      workflowType: kind.workflowType,
      target: kind.targetOf(request),
      hasWork: needsRun(kind, request),
      title: clipped(title),
      change: clipped(change),
      reason: clipped(annotations[REASON]),
      onBehalfOf: clipped(annotations[ON_BEHALF_OF]),
      outcome,
      createdAt: request.metadata.creationTimestamp,
      requestedBy: clipped(annotations[REQUESTED_BY]),
      isDegraded: kind.isDegraded?.(request),
      keys,
      settleMs,
      isTimed,
      fields: [fields, unknownAnnotations(request, kind.annotations), annotations[NOTIFY]],
    };
  }
}

function matters(before: Entry | undefined, after: Entry | undefined): boolean {
  if (!before || !after) return (before ?? after)?.hasWork ?? false;
  return (after.hasWork && !before.hasWork) || !isDeepStrictEqual(before.fields, after.fields);
}
