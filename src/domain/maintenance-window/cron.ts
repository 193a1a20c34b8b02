import { Cron } from 'croner';
import { invalid } from '../batch-release/condition.js';
import { reachedAt, wallClockOf } from './zone.js';

/** The first time after `time`. One that daylight saving skips is at the end of the gap, and one that it repeats comes once. */
export type Occurrences = (time: number) => number;

/** Or what is wrong with either field. */
export function readCron(
  pattern: string,
  timeZone = 'UTC',
  field: string,
  zoneField: string,
): Occurrences | string {
  const clock = wallClockOf(timeZone);
  if (!clock) return unknownZone(timeZone, zoneField);
  const refusal = (expected: string): string => invalid(field, pattern, expected).message;
  let cron: Cron;
  try {
    // With a colon, it would be taken for one date.
    cron = new Cron(pattern.trim().replaceAll(':', '!'), { utcOffset: 0, mode: '5-part' });
  } catch {
    return refusal('a minute, hour, day, month and weekday, such as "0 2 * * 0" or "*/15 1-4 * * MON-FRI"');
  }
  // Croner gets no zone, since it drops the times of a gap that has several.
  const after: Occurrences = (time) => {
    for (let shown = cron.nextRun(new Date(clock(time))); shown; shown = cron.nextRun(shown)) {
      const next = reachedAt(clock, shown.getTime());
      if (next > time) return next;
    }
    return Infinity;
  };
  return after(0) === Infinity ? refusal('a date that exists: this one never comes') : after;
}

/** The last time that is later than `since`, and not than `until`. It halves the span, since a week can have 10,000. */
export function lastBetween(after: Occurrences, since: number, until: number): number | undefined {
  let last = after(since);
  if (last > until) return undefined;
  for (let end = until; after(last) <= until;) {
    const middle = Math.floor((last + end) / 2);
    const next = after(middle);
    if (next <= until) last = next;
    else end = middle;
  }
  return last;
}

export function unknownZone(timeZone: string, field: string): string {
  return invalid(field, timeZone, 'a time zone such as Europe/Berlin').message;
}
