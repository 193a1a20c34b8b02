import { z } from 'zod';
import { dateTime, int32 } from '../crd.js';

/** With a default, as `spec` has too, so that leaving either out is no way round the rule. */
const immutable = (): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .max(253)
    .optional()
    .meta({
      default: '',
      'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'is immutable' }],
    });

export const specSchema = z.object({
  name: z.string().max(63).optional().describe('If set, the same as metadata.name.'),
  tenantID: immutable(),
  displayName: z.string().optional(),
  finalizers: z.array(z.string()).optional(),
});

export const statusSchema = z.object({
  phase: z
    .string()
    .optional()
    .describe('Pending, Available, Locked, Failed or Terminating. Empty means Pending.'),
  message: z.string().optional().describe('A short label.'),
  reason: z.string().optional().describe('The explanation.'),
  lastTransitionTime: dateTime.nullable().optional(),
});

export const registrySpecSchema = z.object({
  name: immutable(),
  tenantID: immutable(),
  displayName: z.string().optional(),
  visibility: z.enum(['Public', 'Private']).optional().meta({ default: 'Private' }),
});

export const registryStatusSchema = z.object({ locked: z.boolean().optional(), repoCount: int32.optional() });
