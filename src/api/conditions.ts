import { z } from 'zod';
import { dateTime, int64 } from './crd.js';

// The conditions of our own kinds, as kstatus reads them, and with it Flux and `kubectl wait`.

export const transitionNumber = int64.optional().describe('Counts the changes of its phase or its reason.');

export const conditionFields = {
  // Until the first status, kstatus would take an object with no such field for healthy.
  observedGeneration: int64.optional().meta({ default: -1 }),
  transition: transitionNumber,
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

export type ConditionFields = z.infer<z.ZodObject<typeof conditionFields>>;

const readyField = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;

export const CONDITION_COLUMNS = [
  { name: 'READY', type: 'string', jsonPath: readyField('status') },
  { name: 'REASON', type: 'string', jsonPath: readyField('reason') },
  { name: 'MESSAGE', type: 'string', jsonPath: readyField('message'), priority: 1 },
] as const;
