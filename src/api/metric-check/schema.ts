import { z } from 'zod';
import { conditionFields } from '../conditions.js';
import { LIMITS } from '../core/limits.js';
import { int32, objectName } from '../crd.js';

export const DEFAULT_FAILURE_LIMIT = 2;
export const DEFAULT_INTERVAL_SECONDS = 30;

export const specSchema = z.object({
  query: z
    .string()
    .min(1)
    .max(10_000)
    .describe(
      'PromQL. In quotes, it may use {{namespace}}, {{workload}}, {{revision}}, {{canaryService}} and {{stableService}}.',
    ),
  min: z.number().optional().describe('Every series must be at least this.'),
  max: z.number().optional().describe('Every series must be at most this.'),
  intervalSeconds: int32.min(1).max(86_400).optional().meta({ default: DEFAULT_INTERVAL_SECONDS }),
  failureLimit: int32
    .min(0)
    .optional()
    .meta({ default: DEFAULT_FAILURE_LIMIT })
    .describe('Failures in a row that are tolerated.'),
});

export const statusSchema = z.object(conditionFields);

/** For the specs that name checks. */
export const checkNames = z.array(objectName).max(LIMITS.checks);
