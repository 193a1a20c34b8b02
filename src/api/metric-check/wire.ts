import type { z } from 'zod';
import { type KubeObject, namespaced } from '../core/meta.js';
import type { specSchema, statusSchema } from './schema.js';

export type Spec = z.infer<typeof specSchema>;

export interface MetricCheck extends KubeObject {
  spec: Spec;
  status?: z.infer<typeof statusSchema>;
}

export const metricChecks = namespaced<MetricCheck>('sandglass.dev/v1alpha1', 'MetricCheck');
