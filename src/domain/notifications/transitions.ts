import { shortHash } from '../../api/core/names.js';
import type { EventName, News } from '../../api/notifications/message.js';
import { type Outbox, TOLD_KEPT } from '../../api/notifications/outbox.js';
import type { Standing } from '../../api/notifications/standing.js';

// What a change in a request's standing is news of.

export interface Transition {
  number: number;
  event: EventName;
  /** The stall that it ends in whatever way, or gives another reason for. */
  stall?: News['stall'];
}

/** Never of a message, which may change while the trouble stays the same. */
export function keyOf({ state, reason = '', attempt = '' }: Standing): string {
  return `${state}/${shortHash(`${reason}/${attempt}`)}`;
}

/** The standing that counts, given the last one that did. */
export function steadied(before: Standing | undefined, now: Standing): Standing {
  const yields = before?.reason !== undefined && now.yieldsTo?.includes(before.reason) === true;
  return yields && before.attempt === now.attempt ? before : now;
}

/** For a request that is first seen in this standing, none of which is news. */
export function baseline(uid: string, standing: Standing, number = 0): Outbox {
  const told = standing.state === 'waiting' ? [] : [startOf(standing), keyOf(standing)];
  return { version: 1, uid, number, standing: essenceOf(standing), told, unsent: [] };
}

export function advance(
  outbox: Outbox,
  standing: Standing,
  now: number,
): { outbox: Outbox; transitions: Transition[] } {
  const { state } = standing;
  const key = keyOf(standing);
  if (key === keyOf(outbox.standing)) return { outbox, transitions: [] };

  const events: EventName[] = [];
  const isTrouble = state === 'stalled' || state === 'failed' || state === 'rolled-back';
  if (outbox.stall && !isTrouble) events.push('recovered');
  // The same stall may come again, and each is news.
  const once = state === 'running' ? startOf(standing) : key;
  const isNews =
    state !== 'waiting' && state !== 'over' && !(state !== 'stalled' && outbox.told.includes(once));
  if (isNews) events.push(state === 'running' ? 'started' : state);

  const transitions = events.map((event, index) => ({
    number: outbox.number + index + 1,
    event,
    stall: index === 0 ? outbox.stall : undefined,
  }));
  const number = outbox.number + events.length;
  const told = isNews && state !== 'stalled' ? [...outbox.told, once].slice(-TOLD_KEPT) : outbox.told;
  const stall = state === 'stalled' ? (outbox.stall ?? { number, at: now }) : undefined;
  return { outbox: { ...outbox, standing: essenceOf(standing), number, told, stall }, transitions };
}

function startOf({ attempt }: Standing): string {
  return keyOf({ state: 'running', attempt });
}

function essenceOf({ state, reason, attempt }: Standing): Outbox['standing'] {
  return { state, reason, attempt };
}
