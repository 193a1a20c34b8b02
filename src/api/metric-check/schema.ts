import { z } from 'zod';
import { LIMITS } from '../core/limits.js';
import { STANDING_COLUMNS, standingFields } from '../../domain/conditions.js';
import { defineCrd, int32 } from '../crd.js';
import { DEFAULT_FAILURE_LIMIT, DEFAULT_INTERVAL_SECONDS, metricChecks } from './wire.js';

export const specSchema = z.object({
  query: z
    .string()
    .min(1)
    .max(10_000)
    .describe('PromQL. In quotes, it may use {{namespace}}, {{workload}} and {{revision}}.'),
  min: z.number().optional().describe('Every series must be at least this.'),
  max: z.number().optional().describe('Every series must be at most this.'),
  intervalSeconds: int32.min(1).max(86_400).optional().meta({ default: DEFAULT_INTERVAL_SECONDS }),
  failureLimit: int32
    .min(0)
    .optional()
    .meta({ default: DEFAULT_FAILURE_LIMIT })
    .describe('Failures in a row that are tolerated.'),
});

export const statusSchema = z.object(standingFields);

/** For the specs that name checks. */
export const checkNames = z
  .array(
    z
      .string()
      .max(253)
      .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/),
  )
  .max(LIMITS.checks);

export const metricCheckCrd = defineCrd({
  resource: metricChecks,
  description: 'A Prometheus query, and the range in which its result lets a request go on.',
  spec: specSchema,
  isSpecRequired: true,
  rules: [
    { rule: 'has(self.spec.min) || has(self.spec.max)', message: 'spec.min or spec.max is required' },
    {
      rule: '!has(self.spec.min) || !has(self.spec.max) || self.spec.min <= self.spec.max',
      message: 'spec.min must not be above spec.max',
    },
  ],
  status: statusSchema.meta({ default: {} }),
  columns: [
    { name: 'MIN', type: 'number', jsonPath: '.spec.min' },
    { name: 'MAX', type: 'number', jsonPath: '.spec.max' },
    ...STANDING_COLUMNS,
  ],
});
