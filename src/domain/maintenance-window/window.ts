import type { Reader } from '../../api/core/change.js';
import type { KubeObject } from '../../api/core/meta.js';
import { expectedDuration, parseDuration, timestamp } from '../../api/core/time.js';
import { maintenanceWindows, OVERRIDE_WINDOW, type Spec } from '../../api/maintenance-window/wire.js';
import { invalid } from '../batch-release/condition.js';
import { quoted } from '../core/pod-cause.js';
import { lastBetween, type Occurrences, readCron, unknownZone } from './cron.js';
import { wallClockOf } from './zone.js';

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

/** Openings may follow on each other for ever, so after so many the end is only a time to look again. */
const JOINED_AT_MOST = 32;

export function standingAt(spec: Spec, now: number): Standing {
  const calendar = readCalendar(spec);
  if (typeof calendar === 'string') return unusable(calendar);
  return whyShut(calendar, now) ?? { reason: 'Open', message: 'is open', until: nextClosing(calendar, now) };
}

/** Why a start must wait, if it must. With an override it need not, and `override` has the reason. */
export async function gateOf(
  reader: Reader,
  object: KubeObject,
  name: string,
  now: number,
): Promise<{ message: string; until?: number; override?: string } | undefined> {
  const window = await reader.find(maintenanceWindows, { namespace: object.metadata.namespace, name });
  const calendar = window && readCalendar(window.spec);
  const shut = typeof calendar === 'object' ? whyShut(calendar, now) : unusable(calendar);
  if (!shut) return undefined;
  const { message, until } = shut;
  return { message: `MaintenanceWindow ${name} ${message}`, until, override: overrideOf(object, name) };
}

/** The reason for which a run or a release overrides this window, if it does. */
export function overrideOf({ metadata }: KubeObject, name: string | undefined): string | undefined {
  const [overridden = '', ...words] = (metadata.annotations?.[OVERRIDE_WINDOW] ?? '').split(':');
  return (overridden.trim() === name && quoted(words.join(':'))) || undefined;
}

function unusable(problem?: string): Standing {
  return { reason: 'InvalidWindow', message: problem ? `cannot be used: ${problem}` : 'does not exist' };
}

function whyShut(calendar: Calendar, now: number): Standing | undefined {
  const opening = nextOpening(calendar, now);
  if (opening <= now) return undefined;
  const freeze = freezeAt(calendar, now);
  const why = freeze ? `is frozen${freeze.reason ? ` (${quoted(freeze.reason)})` : ''}` : 'is closed';
  return {
    reason: freeze ? 'Frozen' : 'Closed',
    message: `${why}, and opens at ${timestamp(opening)}`,
    until: opening,
  };
}

function readCalendar({ timeZone = 'UTC', open = [], freezes = [] }: Spec): Calendar | string {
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
  return wallClockOf(timeZone) ? calendar : unknownZone(timeZone, 'spec.timeZone');
}

/** Each round ends, or passes one freeze. */
function nextOpening(calendar: Calendar, from: number): number {
  const starts = calendar.open.map(({ after, ms }) => Math.max(after(from - ms), from));
  const time = starts.length > 0 ? Math.min(...starts) : from;
  const freeze = freezeAt(calendar, time);
  return freeze ? nextOpening(calendar, freeze.until) : time;
}

function nextClosing({ open, freezes }: Calendar, now: number): number | undefined {
  let end = open.length > 0 ? now : Infinity;
  for (let joined = 0, from = -Infinity; from < end && joined < JOINED_AT_MOST; joined++) {
    from = end;
    for (const { after, ms } of open)
      end = Math.max(end, (lastBetween(after, from - ms, from) ?? -Infinity) + ms);
  }
  const until = Math.min(end, ...freezes.map(({ from }) => from).filter((from) => from > now));
  return until < Infinity ? until : undefined;
}

function freezeAt({ freezes }: Calendar, time: number): Calendar['freezes'][number] | undefined {
  return freezes.find(({ from, until }) => from <= time && time < until);
}
