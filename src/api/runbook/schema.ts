import { z } from 'zod';
import { conditionFields } from '../conditions.js';
import { LIMITS } from '../core/limits.js';
import { anyFields, anyValue, choiceOf, dateTime, int32, objectName, validatedBy } from '../crd.js';
import { cron, timeZone } from '../maintenance-window/schema.js';

export const DEFAULT_HISTORY_LIMIT = 10;
export const PARAMETER_TYPES = ['string', 'integer', 'boolean'] as const;

const duration = z.string().max(64);

// Any value in these may be a placeholder, so the operator checks them, and not the API server.
const actions = {
  operation: anyFields
    .optional()
    .describe("An OpsRequest's spec: with clusterName, or with the legacy clusterRef."),
  restart: anyFields.optional().describe("A WorkloadRestart's spec."),
  release: anyFields
    .optional()
    .describe('workloadRef, images by container, and the flags of `sandglass release`.'),
  promote: anyFields.optional().describe('workloadRef: approves the release that is open there.'),
  checks: anyFields
    .optional()
    .describe('names of MetricChecks, `for` how long they must pass, and workloadRef.'),
  job: z.string().max(253).optional().describe('A suspended CronJob, whose Job must complete.'),
  approval: anyFields.optional().describe('count, notRequester, timeout and message.'),
  sleep: duration.optional(),
};

export const ACTIONS = Object.keys(actions) as (keyof typeof actions)[];

function oneOf(fields: string[]): ReturnType<typeof validatedBy> {
  const rule = `[${fields.map((field) => `has(self.${field})`).join(', ')}].filter(isSet, isSet).size() == 1`;
  return {
    'x-kubernetes-validations': [{ rule, message: `must have exactly one of: ${fields.join(', ')}` }],
  };
}

const timeout = duration.optional().describe('Default: none, and 1h for an undo and in `finally`.');
const undo = z.object({ ...actions, timeout }).meta(oneOf(ACTIONS));
const single = z.object({
  name: z
    .string()
    .max(40)
    .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/),
  ...actions,
  window: objectName.optional().describe('A MaintenanceWindow that must be open for it to start.'),
  timeout,
  undo: undo.optional(),
});
const step = single
  .extend({
    parallel: z
      .array(single.meta(oneOf(ACTIONS)))
      .min(1)
      .max(LIMITS.steps)
      .optional(),
  })
  .meta(oneOf([...ACTIONS, 'parallel']));

export const parameterValues = z.record(z.string(), anyValue).meta({ maxProperties: LIMITS.parameters });

const parameter = z.object({
  type: z.enum(PARAMETER_TYPES).optional().describe('Default: string.'),
  default: anyValue.optional(),
  enum: z.array(anyValue).min(1).max(100).optional(),
  pattern: z.string().max(1000).optional().describe('A regular expression in RE2 syntax, for a string.'),
  description: z.string().max(1000).optional(),
});

const selector = z.object({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z
    .array(
      z.object({
        key: z.string(),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: z.array(z.string()).optional(),
      }),
    )
    .max(LIMITS.selectorLabels)
    .optional(),
});

export const specSchema = z.object({
  parameters: z.record(z.string(), parameter).meta({ maxProperties: LIMITS.parameters }).optional(),
  forEach: z
    .object({
      apiVersion: z.string().max(253),
      kind: z.string().max(63),
      selector,
      concurrency: int32.min(1).max(LIMITS.stepsAtOnce).optional().describe('Default: 1.'),
      maxFailures: int32
        .min(0)
        .optional()
        .describe('Targets that may fail before no further one is begun. Default: 0.'),
    })
    .optional()
    .describe('Runs the steps for each Cluster or workload that matches.'),
  schedule: z
    .object({
      cron,
      timeZone,
      parameters: parameterValues.optional(),
      startingDeadline: duration.optional().describe('How late a run may start. Default: 1h.'),
      suspend: z.boolean().optional(),
    })
    .optional(),
  onFailure: choiceOf(['Hold', 'Undo']).optional().describe('Default: Hold.'),
  historyLimit: int32
    .min(0)
    .optional()
    .meta({ default: DEFAULT_HISTORY_LIMIT })
    .describe('Ended runs to keep.'),
  steps: z.array(step).min(1).max(LIMITS.steps),
  finally: z.array(step).max(LIMITS.steps).optional().describe('They run after every ending.'),
});

export const statusSchema = z.object({
  ...conditionFields,
  nextScheduleTime: dateTime.optional(),
  lastSchedule: z
    .object({ time: dateTime, run: z.string().optional(), skipped: z.string().optional() })
    .optional()
    .describe('The last time that was due, with its run or why it had none.'),
});

export type Step = z.infer<typeof step>;
export type Action = z.infer<typeof undo>;
export type Parameter = z.infer<typeof parameter>;
