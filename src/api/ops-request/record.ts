import { z } from 'zod';
import { parsingOnce } from '../core/annotations.js';
import { frozenSpecSchema } from './schema.js';
import { Annotation, type OpsRequest } from './wire.js';

const checkpointSchema = z.object({
  /** Restart: the time that it writes. */
  stamp: z.iso.datetime().optional(),
  /** What existed just before the write: the start of each pod's UID, or the names of shards. */
  existing: z.array(z.string()).optional(),
  /** Stop and Start: the components that were not already so. */
  switched: z.array(z.string()).optional(),
  /** DataScript: the hosts that each get a Job. */
  hosts: z.array(z.string()).optional(),
  /** Legacy Reconfiguring: everything was already as it asks. */
  isNoOp: z.boolean().optional(),
});

/** What a fresh run needs and upstream's status has no field for. */
const schema = z.object({
  version: z.literal(1),
  uid: z.string(),
  /** The version at which it was first seen. Creation times count whole seconds, too few to order a queue. */
  arrival: z.number(),
  seenAt: z.number(),
  /** It has had to wait for another request. */
  queued: z.boolean().optional(),
  /** When its turn came, if it then had to wait for the Cluster. */
  turnAt: z.number().optional(),
  /** Dependencies that have succeeded, which their TTL may delete before our turn. */
  met: z.array(z.string()).optional(),
  /** `orders` is the spec, frozen when it starts, so that later edits change nothing. */
  started: z.object({ clusterName: z.string(), clusterUid: z.string(), orders: frozenSpecSchema }).optional(),
  /** The checkpoint: what the operation must know later of the moment before its write. */
  memo: checkpointSchema.optional(),
  /** The rollback of a cancellation may have been written. */
  undoing: z.boolean().optional(),
  /** It has ended, and its queue entry and HA switch are dealt with. */
  settled: z.boolean().optional(),
});

export type OpsRecord = z.infer<typeof schema>;
export type Checkpoint = z.infer<typeof checkpointSchema>;

const parse = parsingOnce((json) => schema.safeParse(json).data);

/** One that was copied from another request counts as none. */
export function readRecord({ metadata }: OpsRequest): OpsRecord | undefined {
  const record = parse(metadata, metadata.annotations?.[Annotation.record]);
  return record?.uid === metadata.uid ? record : undefined;
}

export function isRecordDamaged({ metadata }: OpsRequest): boolean {
  const text = metadata.annotations?.[Annotation.record];
  return text !== undefined && !parse(metadata, text);
}

export function newRecord({ metadata }: OpsRequest, now: number): OpsRecord {
  return { version: 1, uid: metadata.uid, arrival: Number(metadata.resourceVersion) || 0, seenAt: now };
}
