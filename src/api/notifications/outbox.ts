import { z } from 'zod';
import { parsingOnce } from '../core/annotations.js';
import type { KubeObject } from '../core/meta.js';
import { newsSchema } from './message.js';
import { RECEIVERS_AT_MOST } from './receivers.js';
import { STATES } from './standing.js';
import { OUTBOX } from './wire.js';

/** Further ones are in Temporal alone. */
export const UNSENT_KEPT = 10;
export const TOLD_KEPT = 10;

/** What a request has told, and has yet to tell. It is on the object, so that it outlasts Temporal's database. */
const schema = z.object({
  version: z.literal(1),
  /** A copy of the object must not take over its record. */
  uid: z.string(),
  /** Of the latest news. */
  number: z.int().nonnegative(),
  /** Where it stood when it was last looked at. */
  standing: z.object({
    state: z.enum(STATES),
    reason: z.string().optional(),
    attempt: z.string().optional(),
  }),
  /** What is not to be told again, the latest last. */
  told: z.array(z.string()).max(TOLD_KEPT),
  stall: newsSchema.shape.stall,
  unsent: z
    .array(z.object({ news: newsSchema, to: z.array(z.string()).max(RECEIVERS_AT_MOST) }))
    .max(UNSENT_KEPT),
});

export type Outbox = z.infer<typeof schema>;

const parse = parsingOnce((json) => schema.safeParse(json).data);

/** `undefined` also for one that is damaged. */
export function readOutbox({ metadata }: KubeObject): Outbox | undefined {
  const outbox = parse(metadata, metadata.annotations?.[OUTBOX]);
  return outbox?.uid === metadata.uid ? outbox : undefined;
}
