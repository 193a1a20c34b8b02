import { z } from 'zod';
import { parseJson } from '../core/annotations.js';
import type { KubeObject } from '../core/meta.js';
import { RECORD } from './wire.js';

/** What is under way and no status has a field for. While all is well there is nothing to keep. */
const memorySchema = z.object({
  /** By node. */
  missingSince: z.record(z.string(), z.number()).optional(),
  unreadableSince: z.number().optional(),
  /** What the last Event about versions said, while that is still so. */
  told: z.string().optional(),
});

const schema = memorySchema.extend({ version: z.literal(1), uid: z.string() });

export type Memory = z.infer<typeof memorySchema>;

/** A record that is damaged, or was copied from another object, counts as none. */
export function readMemory({ metadata }: KubeObject): Memory {
  const record = schema.safeParse(parseJson(metadata.annotations?.[RECORD])).data;
  return record?.uid === metadata.uid ? memorySchema.parse(record) : {};
}

/** `undefined` removes the annotation. */
export function formatMemory(
  { metadata }: KubeObject,
  { missingSince, unreadableSince, told }: Memory,
): string | undefined {
  if (!missingSince && unreadableSince === undefined && !told) return undefined;
  return JSON.stringify({ version: 1, uid: metadata.uid, missingSince, unreadableSince, told });
}
