import type { z } from 'zod';
import type { ApiResource, KubeObject } from '../core/meta.js';
import type { specSchema, statusSchema } from './schema.js';

export type Spec = z.infer<typeof specSchema>;

export interface MetricCheck extends KubeObject {
  spec: Spec;
  status?: z.infer<typeof statusSchema>;
}

export const metricChecks: ApiResource<MetricCheck> = {
  apiVersion: 'sandglass.dev/v1alpha1',
  kind: 'MetricCheck',
  plural: 'metricchecks',
  namespaced: true,
};
