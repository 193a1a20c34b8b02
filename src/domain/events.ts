import { LIMITS } from '../api/core/limits.js';
import type { EventSpec } from '../api/core/objects.js';

/** For Events that are as many as a request has pods. Warnings go first, and the last counts those left out. */
export function fewOf(events: EventSpec[]): EventSpec[] {
  const excess = events.length - LIMITS.events;
  if (excess <= 0) return events;
  return events
    .toSorted((a, b) => Number(b.type === 'Warning') - Number(a.type === 'Warning'))
    .slice(0, LIMITS.events)
    .map((event, index) =>
      index === LIMITS.events - 1 ? { ...event, message: `${event.message} (and ${excess} more)` } : event,
    );
}
