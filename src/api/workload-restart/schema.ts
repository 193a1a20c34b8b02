import { z } from 'zod';
import { workloadRefSchema } from '../../domain/workloads/workload-ref.js';
import { strategySchema } from '../container-recreate/schema.js';
import { LIMITS } from '../core/limits.js';
import { STANDING_COLUMNS, standingFields } from '../../domain/conditions.js';
import { choiceOf, dateTime, defineCrd, int32, portion } from '../crd.js';
import { tallySchema } from '../../domain/checks/judgement.js';
import { checkNames } from '../metric-check/schema.js';
import { DEFAULT_MAX_UNAVAILABLE, DEFAULT_POD_DEADLINE_SECONDS, workloadRestarts } from './wire.js';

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
  ...standingFields,
  phase: z.enum(['Pending', 'Running', 'Succeeded', 'Failed']).optional(),
  startTime: dateTime.optional().describe('Pods that were created from then on are left alone.'),
  completionTime: dateTime.optional(),
  total: int32.optional().describe('The pods that existed at the start.'),
  requested: int32.optional().describe('Those that have had a ContainerRecreateRequest.'),
  restarting: int32.optional(),
  restarted: int32.optional(),
  replaced: int32.optional().describe('Those that went before they were restarted. They count as done.'),
  disruptionBudgets: z.array(z.string()).optional().describe('Those that cover its pods.'),
  failedPod: z.string().optional().describe('The first pod that did not come back.'),
  checks: z.array(tallySchema).optional().describe('The latest result of each check.'),
});

export const workloadRestartCrd = defineCrd({
  resource: workloadRestarts,
  description: 'Restarts containers of every pod of one workload in place, a few pods at a time.',
  shortNames: ['wr'],
  spec: specSchema,
  isSpecRequired: true,
  rules: [
    {
      rule: 'self.spec.workloadRef == oldSelf.spec.workloadRef',
      message: 'spec.workloadRef cannot change; create another restart',
    },
    {
      rule: 'has(self.spec.containers) == has(oldSelf.spec.containers) && (!has(self.spec.containers) || self.spec.containers == oldSelf.spec.containers)',
      message: 'spec.containers cannot change; create another restart',
    },
    {
      rule: "string(self.spec.maxUnavailable).matches('^ *[1-9][0-9]{0,8} *%? *$')",
      message: 'spec.maxUnavailable must be a number from 1, or a percentage such as 10%',
    },
  ],
  status: statusSchema.meta({ default: {} }),
  columns: [
    { name: 'WORKLOAD', type: 'string', jsonPath: '.spec.workloadRef.name' },
    { name: 'PHASE', type: 'string', jsonPath: '.status.phase' },
    { name: 'RESTARTED', type: 'integer', jsonPath: '.status.restarted' },
    { name: 'TOTAL', type: 'integer', jsonPath: '.status.total' },
    ...STANDING_COLUMNS.filter(({ name }) => name !== 'READY'),
  ],
});
