import { DAY, HOUR, MINUTE } from '../../api/core/time.js';

/** What a zone's clocks show at an instant, as if that were UTC. */
export type WallClock = (time: number) => number;

/** `undefined` for a zone that does not exist. */
export function wallClockOf(timeZone: string): WallClock | undefined {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en', { timeZone: timeZone.trim(), timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
  return (time) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    return time + (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
  };
}

/** The first instant at which the clocks show this minute, or have jumped over it. */
export function reachedAt(clock: WallClock, shown: number): number {
  const offsets = [shown - DAY, shown + DAY].map((time) => clock(time) - time);
  let time = shown - Math.max(...offsets);
  while (clock(time) < shown) time += MINUTE;
  return time;
}
