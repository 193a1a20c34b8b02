import { z } from 'zod';
import { dateTime, int64 } from '../api/crd.js';
import { shortened } from '../api/core/limits.js';
import { timestamp } from '../api/core/time.js';

// The conditions of our own kinds, as kstatus reads them, and with it Flux and `kubectl wait`.

const TYPES = ['Ready', 'Reconciling', 'Stalled'] as const;

/** Where an object stands: the one condition that is true, and why. */
export interface Standing {
  is: (typeof TYPES)[number];
  reason: string;
  message: string;
}

export const standingFields = {
  // Until the first status, kstatus would take an object with no such field for healthy.
  observedGeneration: int64.optional().meta({ default: -1 }),
  conditions: z
    .array(
      z.object({
        type: z.string(),
        status: z.enum(['True', 'False', 'Unknown']),
        reason: z.string(),
        message: z.string(),
        lastTransitionTime: dateTime,
      }),
    )
    .optional()
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] }),
};

type Fields = z.infer<z.ZodObject<typeof standingFields>>;

interface Stated {
  metadata: { generation?: number };
  status?: Fields;
}

const readyField = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;

export const STANDING_COLUMNS = [
  { name: 'READY', type: 'string', jsonPath: readyField('status') },
  { name: 'REASON', type: 'string', jsonPath: readyField('reason') },
  { name: 'MESSAGE', type: 'string', jsonPath: readyField('message'), priority: 1 },
] as const;

export function standingOf({ status }: Stated): Standing | undefined {
  for (const is of TYPES) {
    const found = status?.conditions?.find((each) => each.type === is && each.status === 'True');
    if (found) return { is, reason: found.reason, message: found.message };
  }
  return undefined;
}

/** The status fields that say so. Other writers' conditions stay. */
export function writeStanding(object: Stated, { is, reason, message }: Standing, now: number): Fields {
  const existing = object.status?.conditions ?? [];
  const ours = TYPES.map((type) => {
    const status = type === is ? ('True' as const) : ('False' as const);
    const same = existing.find((each) => each.type === type && each.status === status);
    return {
      type,
      status,
      reason,
      message: shortened(message),
      lastTransitionTime: same?.lastTransitionTime ?? timestamp(now),
    };
  });
  return {
    observedGeneration: object.metadata.generation,
    conditions: [...ours, ...existing.filter(({ type }) => !TYPES.some((own) => own === type))],
  };
}
