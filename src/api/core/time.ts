import { LIMITS } from './limits.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const LONGEST_DURATION_MS = LIMITS.days * DAY;
const EXAMPLES = 'a duration such as 90s, 5m or 1h30m';
export const A_DURATION = `${EXAMPLES}, up to ${LIMITS.days}d`;

/** For a text that was refused. It names the limit only where that may be the cause. */
export function expectedDuration(text = ''): string {
  return /\d{4}/.test(text) ? A_DURATION : EXAMPLES;
}

/** RFC 3339 has no later one, and an int64 of seconds reaches far beyond. */
const LAST_DATE = Date.parse('9999-12-31T23:59:59Z');

/** RFC 3339 in whole seconds, as Go writes Kubernetes timestamps. */
export function timestamp(epochMs: number): string {
  return new Date(Math.min(epochMs, LAST_DATE)).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** The two largest units of a duration, such as `1h30m`. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / SECOND));
  const parts: [number, string][] = [
    [Math.floor(seconds / 86400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ];
  const first = parts.findIndex(([count]) => count > 0);
  if (first < 0) return '0s';
  return parts
    .slice(first, first + 2)
    .map(([count, unit]) => (count > 0 ? `${count}${unit}` : ''))
    .join('');
}

const UNITS: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, SECOND],
  [/^(m|mins?|minutes?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
];

/** Milliseconds in `90m`, `1h30m`, `1.5h` or `2 days`. A bare number other than 0 could mean any unit. */
export function parseDuration(text: string): number | undefined {
  if (/[\d.]\s+[\d.]/.test(text)) return undefined;
  const compact = text.toLowerCase().replace(/\s+/g, '');
  if (compact === '0') return 0;
  if (!/^((\d*\.)?\d+[a-z]+)+$/.test(compact)) return undefined;
  let total = 0;
  for (const [, count, unit = ''] of compact.matchAll(/([\d.]+)([a-z]+)/gy)) {
    total += Number(count) * (UNITS.find(([names]) => names.test(unit))?.[1] ?? NaN);
  }
  return total <= LONGEST_DURATION_MS ? Math.round(total) : undefined;
}

/** Of the times that are set. */
export function earliest(times: (number | undefined)[]): number | undefined {
  return times.filter((time) => time !== undefined).sort((a, b) => a - b)[0];
}

/** When a deadline or a TTL is up, if it is set and has started. */
export function secondsAfter(time: string | undefined, seconds: number | undefined): number | undefined {
  return time === undefined || seconds === undefined ? undefined : Date.parse(time) + seconds * SECOND;
}
