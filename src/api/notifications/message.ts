import { z } from 'zod';
import type { RequestRef } from '../request.js';

export const EVENTS = [
  'started',
  'needs-approval',
  'stalled',
  'recovered',
  'succeeded',
  'failed',
  'rolled-back',
] as const;
export type EventName = (typeof EVENTS)[number];

const text = z.string().max(400);
/** Milliseconds since the epoch. Users can edit them, and they must still make a date and a timer. */
const time = z.number().min(0).max(Date.UTC(9999));

/** What a request has to tell of one transition. Its texts may quote users. */
export const newsSchema = z.object({
  /** Counts the request's transitions. */
  number: z.int().positive(),
  event: z.enum(EVENTS),
  at: time,
  /** What was asked for, such as "Restart app". */
  title: text,
  /** Which version or size, such as "shop:1 → shop:2". */
  change: text.optional(),
  /** The kind's own word, such as `DeadlineExceeded`. */
  reason: text.optional(),
  /** Why it has happened. */
  message: text.optional(),
  /** Who has asked for the request, and why. */
  by: text.optional(),
  why: text.optional(),
  /** The next command to type. */
  next: text.optional(),
  /** The run that saw it, for the link to its timeline. */
  runId: text.regex(/^[\w-]+$/).optional(),
  /** The stall that it ends in whatever way, or gives another reason for. */
  stall: z.object({ number: z.int(), at: time }).optional(),
  /** It ends the trouble of any request for its target, as a good release does. */
  mendsTarget: z.boolean().optional(),
});

export type News = z.infer<typeof newsSchema>;

export interface Message extends News {
  request: RequestRef;
  /** As `Kind/name`. */
  target: string;
}

export function idOf({ request, number }: Pick<Message, 'request' | 'number'>): string {
  return `${request.uid}-${number}`;
}

/** One call to a receiver. */
export type Parcel =
  /** For PagerDuty, good news is a change event, and any other opens a page. */
  | { is: 'message'; message: Message; isPast?: boolean }
  /** A chat's backlog: how many of each event, and the latest few, oldest first. */
  | { is: 'summary'; counts: Partial<Record<EventName, number>>; latest: Message[] }
  /** Closes the page of a target. */
  | { is: 'resolution'; namespace?: string; target: string }
  /** From `sandglass notify test`. It pages nobody. */
  | { is: 'test'; id: string; at: number; by?: string };

/** How one call went. `problem` holds neither the URL nor anything of the answer's body. */
export type Answer =
  | { result: 'sent' }
  /** Worth another try. */
  | { result: 'failed'; problem: string; retryAfterMs?: number }
  /** This parcel will never be taken. With `isGone`, nor will any other at this address. */
  | { result: 'refused'; problem: string; isGone?: boolean };
