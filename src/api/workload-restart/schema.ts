import { z } from 'zod';
import { conditionFields } from '../conditions.js';
import { strategySchema } from '../container-recreate/schema.js';
import { LIMITS } from '../core/limits.js';
import { choiceOf, dateTime, int32, portion } from '../crd.js';
import { measurementSchema } from '../metric-check/measurement.js';
import { checkNames } from '../metric-check/schema.js';
import { workloadRefSchema } from '../workload-ref.js';

export const DEFAULT_POD_DEADLINE_SECONDS = 600;
export const DEFAULT_MAX_UNAVAILABLE = 1;

const { failurePolicy, terminationGracePeriodSeconds, unreadyGracePeriodSeconds } = strategySchema.shape;
/** It refuses at once what a ContainerRecreateRequest refuses only at admission. */
const strategy = strategySchema.extend({
  failurePolicy: choiceOf(['Fail', 'Ignore'])
    .optional()
    .describe(failurePolicy.description ?? ''),
  terminationGracePeriodSeconds: terminationGracePeriodSeconds.meta({ minimum: 0 }),
  unreadyGracePeriodSeconds: unreadyGracePeriodSeconds.meta({ minimum: 0 }),
});

export const specSchema = z.object({
  workloadRef: workloadRefSchema,
  containers: z
    .array(z.string().min(1).max(63))
    .max(LIMITS.containers)
    .optional()
    .describe('Containers or native sidecars of the template. Default: all containers of each pod.'),
  maxUnavailable: portion
    .optional()
    .meta({ default: DEFAULT_MAX_UNAVAILABLE })
    .describe('Pods that may be down together, for any reason. A percentage rounds down, to at least 1.'),
  strategy: strategy.optional().describe("For each pod's ContainerRecreateRequest."),
  podDeadlineSeconds: int32
    .min(1)
    .optional()
    .meta({ default: DEFAULT_POD_DEADLINE_SECONDS })
    .describe('How long a pod may take to stop its containers and be ready again.'),
  checks: checkNames.optional().describe('MetricChecks that must pass after each pod.'),
  paused: z.boolean().optional().describe('Start no further pod.'),
  activeDeadlineSeconds: int32.min(1).optional().describe('Give up this long after creation.'),
  ttlSecondsAfterFinished: int32
    .optional()
    .describe('Delete it this long after it has finished. Negative: never.'),
});

export const statusSchema = z.object({
  ...conditionFields,
  phase: z.enum(['Pending', 'Running', 'Succeeded', 'Failed']).optional(),
  outcome: z.enum(['Succeeded', 'Failed']).optional().describe('Set once it has ended.'),
  startTime: dateTime.optional().describe('Pods that were created from then on are left alone.'),
  completionTime: dateTime.optional(),
  total: int32.optional().describe('The pods that existed at the start.'),
  requested: int32.optional().describe('Those that have had a ContainerRecreateRequest.'),
  restarting: int32.optional(),
  restarted: int32.optional(),
  replaced: int32.optional().describe('Those that went before they were restarted. They count as done.'),
  disruptionBudgets: z.array(z.string()).optional().describe('Those that cover its pods.'),
  failedPod: z.string().optional().describe('The first pod that did not come back.'),
  checks: z.array(measurementSchema).optional().describe('The latest result of each check.'),
});
