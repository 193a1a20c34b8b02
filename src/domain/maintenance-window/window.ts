import type { Reader } from '../../api/core/change.js';
import type { KubeObject } from '../../api/core/meta.js';
import { expectedDuration, parseDuration, timestamp } from '../../api/core/time.js';
import { maintenanceWindows, OVERRIDE_WINDOW, type Spec } from '../../api/maintenance-window/wire.js';
import { invalid } from '../batch-release/condition.js';
import { quoted } from '../core/pod-cause.js';
import { type Occurrences, readCron, zoneProblem } from './cron.js';

export interface Standing {
  reason: 'Open' | 'Closed' | 'Frozen' | 'InvalidWindow';
  /** As a predicate of the window. */
  message: string;
  /** When to look again. For one that is not open, its next opening. */
  until?: number;
}

interface Calendar {
  open: { after: Occurrences; ms: number }[];
  freezes: { from: number; until: number; reason?: string }[];
}

export function standingAt(spec: Spec, now: number): Standing {
  const calendar = readCalendar(spec);
  if (typeof calendar === 'string')
    return { reason: 'InvalidWindow', message: `cannot be used: ${calendar}` };
  const opening = nextOpening(calendar, now);
  if (opening > now) {
    const freeze = freezeAt(calendar, now);
    const why = freeze ? `is frozen${freeze.reason ? ` (${quoted(freeze.reason)})` : ''}` : 'is closed';
    return {
      reason: freeze ? 'Frozen' : 'Closed',
      message: `${why}, and opens at ${timestamp(opening)}`,
      until: opening,
    };
  }
  // Another opening may follow on at once, which the next look shows.
  const ends = calendar.open.map(({ after, ms }) =>
    after(now - ms) <= now ? after(now - ms) + ms : -Infinity,
  );
  const freezes = calendar.freezes.map(({ from }) => from).filter((from) => from > now);
  const until = Math.min(ends.length > 0 ? Math.max(...ends) : Infinity, ...freezes);
  return { reason: 'Open', message: 'is open', until: until < Infinity ? until : undefined };
}

/** Why a start must wait, if it must. With an override it need not, and `override` has the reason. */
export async function gateOf(
  reader: Reader,
  object: KubeObject,
  name: string,
  now: number,
): Promise<{ message: string; until?: number; override?: string } | undefined> {
  const window = await reader.find(maintenanceWindows, { namespace: object.metadata.namespace, name });
  const { reason, message, until } = window
    ? standingAt(window.spec, now)
    : { reason: '', message: 'does not exist', until: undefined };
  if (reason === 'Open') return undefined;
  return { message: `MaintenanceWindow ${name} ${message}`, until, override: overrideOf(object, name) };
}

/** The reason for which a run or a release overrides this window, if it does. */
export function overrideOf({ metadata }: KubeObject, name: string | undefined): string | undefined {
  const [overridden = '', ...words] = (metadata.annotations?.[OVERRIDE_WINDOW] ?? '').split(':');
  return (overridden.trim() === name && quoted(words.join(':'))) || undefined;
}

function readCalendar({ timeZone, open = [], freezes = [] }: Spec): Calendar | string {
  const calendar: Calendar = { open: [], freezes: [] };
  for (const [index, { cron, duration }] of open.entries()) {
    const [after, ms] = [
      readCron(cron, timeZone, `spec.open[${index}].cron`, 'spec.timeZone'),
      parseDuration(duration),
    ];
    if (typeof after === 'string') return after;
    if (!ms) return invalid(`spec.open[${index}].duration`, duration, expectedDuration(duration)).message;
    calendar.open.push({ after, ms });
  }
  for (const [index, freeze] of freezes.entries()) {
    const [from, until] = [Date.parse(freeze.from), Date.parse(freeze.until)];
    if (!(from < until))
      return invalid(`spec.freezes[${index}].until`, freeze.until, 'a time after its `from`').message;
    calendar.freezes.push({ ...freeze, from, until });
  }
  return zoneProblem(timeZone ?? 'UTC', 'spec.timeZone') ?? calendar;
}

/** Each round ends, or passes one freeze. */
function nextOpening(calendar: Calendar, from: number): number {
  const starts = calendar.open.map(({ after, ms }) => Math.max(after(from - ms), from));
  const time = starts.length > 0 ? Math.min(...starts) : from;
  const freeze = freezeAt(calendar, time);
  return freeze ? nextOpening(calendar, freeze.until) : time;
}

function freezeAt({ freezes }: Calendar, time: number): Calendar['freezes'][number] | undefined {
  return freezes.find(({ from, until }) => from <= time && time < until);
}
