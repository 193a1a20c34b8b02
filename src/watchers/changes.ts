import type { WatchedRequest } from '../temporal/runs.js';

export interface Change {
  /** Of the object that changed. */
  kind: string;
  /** Set for a change to the request itself. */
  resourceVersion?: number;
  /** What changed under such a key until now has woken nothing, so this is no echo, even of our own write. */
  hasNewKeys?: boolean;
  /** How long to wait for the changes that follow it. */
  settleMs?: number;
  /** How much longer a signal waits, though not a step that follows. */
  limitedMs?: number;
}

/** The changes that a run has yet to hear of. */
export interface Changes {
  request: WatchedRequest;
  kinds: Set<string>;
  hasRelated: boolean;
  /** The latest of the request's own. */
  resourceVersion: number;
  /** When the first of them came. */
  since: number;
  /** When a step that follows should read again, and when a signal should go. */
  readAt: number;
  signalAt: number;
  /** The `resourceVersion` as of which the request has been told that they cannot be delivered. */
  toldAt?: number;
}

export function changesOf(request: WatchedRequest, change: Change, now: number): Changes {
  const { kind, resourceVersion, hasNewKeys = false, settleMs = 0, limitedMs = 0 } = change;
  return {
    request,
    kinds: new Set([kind]),
    hasRelated: resourceVersion === undefined || hasNewKeys,
    resourceVersion: resourceVersion ?? 0,
    since: now,
    readAt: now + settleMs,
    signalAt: now + settleMs + limitedMs,
  };
}

export function merged(earlier: Changes | undefined, later: Changes): Changes {
  if (!earlier) return later;
  return {
    request: later.request,
    kinds: new Set([...earlier.kinds, ...later.kinds]),
    hasRelated: earlier.hasRelated || later.hasRelated,
    resourceVersion: Math.max(earlier.resourceVersion, later.resourceVersion),
    since: Math.min(earlier.since, later.since),
    readAt: Math.min(earlier.readAt, later.readAt),
    signalAt: Math.min(earlier.signalAt, later.signalAt),
    toldAt: earlier.toldAt ?? later.toldAt,
  };
}
