import { z } from 'zod';

export const workloadRefSchema = z
  .object({ apiVersion: z.string().max(253), kind: z.string().max(63), name: z.string().min(1).max(253) })
  .describe('A workload in the same namespace.');

/** Our own CRDs can be selected by it. */
export const WORKLOAD_NAME_FIELD = 'spec.workloadRef.name';
