import type { z } from 'zod';
import { type KubeObject, namespaced } from '../core/meta.js';
import type { specSchema, statusSchema } from './schema.js';

export interface Approval extends KubeObject {
  spec: z.infer<typeof specSchema>;
  status?: z.infer<typeof statusSchema>;
}

export const approvals = namespaced<Approval>('sandglass.dev/v1alpha1', 'Approval');

/** Approvals can be selected by it. */
export const RUN_FIELD = 'spec.run';
