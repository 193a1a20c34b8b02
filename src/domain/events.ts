import type { Notice } from '../kube/events.js';
import { LIMITS } from '../api/core/limits.js';

/** For notices that are as many as a request has pods. Warnings go first, and the last counts those left out. */
export function fewOf(notices: Notice[]): Notice[] {
  const excess = notices.length - LIMITS.events;
  if (excess <= 0) return notices;
  return notices
    .toSorted((a, b) => Number(b.type === 'Warning') - Number(a.type === 'Warning'))
    .slice(0, LIMITS.events)
    .map((notice, index) =>
      index === LIMITS.events - 1 ? { ...notice, message: `${notice.message} (and ${excess} more)` } : notice,
    );
}
