import { z } from 'zod';
import { didYouMean } from '../core/names.js';
import { DAY, MINUTE, parseDuration } from '../core/time.js';
import { type Receiver, RECEIVER_TYPES } from './delivery.js';
import { type EventName, EVENTS } from './message.js';

// What `--notifications-file` holds, with every scalar as text. No message quotes a value, which may be a secret.

export const RECEIVERS_AT_MOST = 100;
export const DEFAULT_EVENTS: EventName[] = [
  'needs-approval',
  'stalled',
  'recovered',
  'failed',
  'rolled-back',
];

const expecting = (what: string): { error: (issue: { input?: unknown }) => string } => ({
  error: ({ input }) => (input === undefined ? 'is missing' : `must be ${what}`),
});

function oneOf<const T extends readonly string[]>(words: T): z.ZodType<T[number]> {
  return z.enum(words, {
    error: ({ input }) =>
      `must be one of ${words.join(', ')}${typeof input === 'string' ? didYouMean(words, input) : ''}`,
  });
}

function fields<T extends z.ZodRawShape>(shape: T): z.ZodObject<T, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys') return `must be a mapping of ${known.join(', ')}`;
      const [key = ''] = issue.keys;
      const named = /^[a-z][a-z_-]{0,23}$/i.test(key) ? `the unknown field ${key}` : 'an unknown field';
      return `has ${named}${didYouMean(known, key) || `; it takes ${known.join(', ')}`}`;
    },
  });
}

function listOf<T>(item: z.ZodType<T>, example: string): z.ZodType<T[] | undefined> {
  return z
    .array(item, expecting(`a list, such as [${example}]`))
    .min(1, 'is empty; leave it out for the default')
    .optional();
}

const A_NAME = 'up to 63 lower-case letters, digits and hyphens';
const name = z.string(expecting(A_NAME)).regex(/^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?$/, `must be ${A_NAME}`);

const path = z
  .string(expecting('the path of a file'))
  .refine(
    (text) => !/:\/\/|^whsec_/.test(text),
    'must be the path of a file that holds it, since it is a secret',
  )
  .transform((text) => text || undefined)
  .optional();

const A_WAIT = 'a duration such as 90s or 5m, up to 24h';
const wait = z
  .string(expecting(A_WAIT))
  .transform((text) => parseDuration(text) ?? Infinity)
  .refine((ms) => ms <= DAY, `must be ${A_WAIT}`);

const receiver = fields({
  name,
  type: oneOf(RECEIVER_TYPES),
  urlFile: path,
  secretFile: path,
  namespaces: listOf(name, 'prod'),
  subscribe: oneOf(['all', 'annotated']).default('annotated'),
  events: listOf(oneOf(EVENTS), 'failed'),
  for: wait.default(MINUTE),
}).transform(({ for: forMs, events = DEFAULT_EVENTS, ...rest }, context): Receiver => {
  const refuse = (field: string, message: string): void => {
    context.addIssue({ code: 'custom', path: [field], message });
  };
  const { type, urlFile, secretFile } = rest;
  if (!urlFile && type !== 'pagerduty') refuse('urlFile', 'is missing');
  if (!secretFile && type === 'pagerduty') refuse('secretFile', 'is missing; it holds the routing key');
  if (secretFile && (type === 'slack' || type === 'teams')) refuse('secretFile', `is not used by ${type}`);
  if (events.includes('recovered') && !events.includes('stalled'))
    refuse('events', 'has recovered, which is sent only after stalled; add that too');
  return { ...rest, events: [...new Set(events)], forMs };
});

export const receiversSchema = fields({
  receivers: z
    .array(receiver, expecting('a list, or [] for none'))
    .max(RECEIVERS_AT_MOST, `has more than ${RECEIVERS_AT_MOST} entries`),
}).transform(({ receivers }, context) => {
  for (const [index, { name }] of receivers.entries()) {
    const first = receivers.findIndex((other) => other.name === name);
    const message = `repeats that of receivers[${first}]`;
    if (first < index) context.addIssue({ code: 'custom', path: ['receivers', index, 'name'], message });
  }
  return receivers;
});
