import type { z } from 'zod';
import { type KubeObject, namespaced } from '../core/meta.js';
import type { specSchema, statusSchema } from './schema.js';

export type Spec = z.infer<typeof specSchema>;
export type Status = z.infer<typeof statusSchema>;

export interface Runbook extends KubeObject {
  spec: Spec;
  status?: Status;
}

export const runbooks = namespaced<Runbook>('sandglass.dev/v1alpha1', 'Runbook');

/** The validating admission policies without which a run would borrow the operator's rights, by what each guards. */
export const RUNBOOK_GUARDS = {
  runbook: 'sandglass-runbook-rights',
  run: 'sandglass-run-rights',
  approval: 'sandglass-approval-rights',
};
