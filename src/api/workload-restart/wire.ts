import type { z } from 'zod';
import { type KubeObject, namespaced } from '../core/meta.js';
import type { specSchema, statusSchema } from './schema.js';

export type Spec = z.infer<typeof specSchema>;
export type Status = z.infer<typeof statusSchema>;

export interface WorkloadRestart extends KubeObject {
  spec: Spec;
  status?: Status;
}

export const workloadRestarts = namespaced<WorkloadRestart>('sandglass.dev/v1alpha1', 'WorkloadRestart');

/** On each request that a restart makes, with the restart's UID. */
export const RESTART_LABEL = 'sandglass.dev/workload-restart';
