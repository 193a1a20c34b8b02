import { Cron } from 'croner';
import { invalid } from '../batch-release/condition.js';

/** The first time after `time`. One that daylight saving skips is at the end of the gap, and one that it repeats comes once. */
export type Occurrences = (time: number) => number;

/** Or what is wrong with either field. */
export function readCron(
  pattern: string,
  timeZone = 'UTC',
  field: string,
  zoneField: string,
): Occurrences | string {
  const problem = zoneProblem(timeZone, zoneField);
  if (problem) return problem;
  const refusal = (expected: string): string => invalid(field, pattern, expected).message;
  let cron: Cron;
  try {
    // With a colon, it would be taken for one date.
    cron = new Cron(pattern.trim().replaceAll(':', '!'), { timezone: timeZone.trim(), mode: '5-part' });
  } catch {
    return refusal('five fields, such as "0 2 * * 0"');
  }
  const after: Occurrences = (time) => cron.nextRun(new Date(time))?.getTime() ?? Infinity;
  return after(0) === Infinity ? refusal('a date that exists: this one never comes') : after;
}

export function zoneProblem(timeZone: string, field: string): string | undefined {
  try {
    new Intl.DateTimeFormat('en', { timeZone: timeZone.trim() });
    return undefined;
  } catch {
    return invalid(field, timeZone, 'a time zone such as Europe/Berlin').message;
  }
}
