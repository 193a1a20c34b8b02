import { WATCHED } from '../api/installation.js';
import { OUTAGE_MS } from '../api/request.js';
import type { Lease } from '../kube/lease.js';

/** `undefined` if nobody is watching. That is so from when a gap becomes an outage, not only once it has ended. */
export function watchingSince(lease: Lease | undefined, now: number): number | undefined {
  const watched = watchedOf(lease);
  return watched && now - watched.until < OUTAGE_MS ? watched.since : undefined;
}

/** The annotation for a renewal. It follows from the Lease alone, so a new leader carries on from the last. */
export function nextWatched(lease: Lease | undefined, isWatching: boolean, now: number): string {
  const last = isWatching ? undefined : watchedOf(lease);
  const { since, until } = last ?? { since: watchingSince(lease, now) ?? now, until: now };
  return [since, until].map((time) => new Date(time).toISOString()).join('/');
}

function watchedOf(lease: Lease | undefined): { since: number; until: number } | undefined {
  const stated = lease?.metadata.annotations?.[WATCHED]?.split('/');
  // The first release states nothing. It has told its runs of past outages, and an upgrade is not another.
  const times = stated ?? [lease?.metadata.creationTimestamp, lease?.spec?.renewTime];
  const [since = NaN, until = NaN] = times.map((time) => Date.parse(time ?? ''));
  return Number.isNaN(since + until) ? undefined : { since, until };
}
