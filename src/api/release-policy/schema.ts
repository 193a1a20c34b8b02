import { z } from 'zod';
import { trafficSchema } from '../batch-release/traffic.js';
import { STYLES } from '../batch-release/wire.js';
import { conditionFields } from '../conditions.js';
import { LIMITS } from '../core/limits.js';
import { choiceOf, dateTime, int32, int64, intOrString, objectName, portion, validatedBy } from '../crd.js';
import { checkNames } from '../metric-check/schema.js';
import { workloadRefSchema } from '../workload-ref.js';
import { accessSchema } from './access.js';
import { BATCHES_RULES, DEADLINE_RULES, SOAK_RULES, WORKLOAD_RULES } from './validation.js';

export const DEFAULT_HISTORY_LIMIT = 5;
/** Also of each list of revisions. */
export const OUTCOMES_KEPT = 10;

export const specSchema = z.object({
  workloadRef: workloadRefSchema.meta(validatedBy(WORKLOAD_RULES)),
  batches: z
    .array(intOrString)
    .min(1)
    .max(LIMITS.batches - 1)
    .meta(validatedBy(BATCHES_RULES))
    .describe('Updated pods in all after each batch, such as [1, "50%", "100%"].'),
  rollingStyle: choiceOf(STYLES).max(64).optional().describe('Default: Partition.'),
  failureThreshold: portion.optional().describe('Unready updated pods that a batch tolerates. Default: 0.'),
  soak: z
    .string()
    .max(10_000)
    .meta(validatedBy(SOAK_RULES))
    .optional()
    .describe('How long each batch must stay ready, such as 5m.'),
  batchDeadline: z
    .string()
    .max(64)
    .meta(validatedBy(DEADLINE_RULES))
    .optional()
    .describe(
      "How long a batch may stay unready. Default: the workload's progressDeadlineSeconds, else 10m, without progress.",
    ),
  onFailure: choiceOf(['Rollback', 'Hold'])
    .optional()
    .meta({ default: 'Rollback' })
    .describe('What a missed deadline or a failed check does.'),
  checks: checkNames.optional().describe('MetricChecks that each batch must pass.'),
  traffic: trafficSchema
    .optional()
    .describe('Moves requests by weight through Gateway API. For Canary and BlueGreen.'),
  smokeTests: checkNames
    .optional()
    .describe('Suspended CronJobs. A Job of each must complete before a batch gets its requests.'),
  window: objectName.optional().describe('A MaintenanceWindow that must be open for each batch to start.'),
  approveAfter: z
    .array(int32.min(1))
    .max(LIMITS.batches)
    .optional()
    .describe('Batch numbers, from 1, after which to wait for `sandglass promote`.'),
  rollbackWindow: z
    .object({ revisions: int32.min(1).max(OUTCOMES_KEPT) })
    .optional()
    .describe(
      'A return to one of so many earlier promoted revisions has no batches, soaks, checks or approvals.',
    ),
  allowPromoteNow: z
    .boolean()
    .optional()
    .describe("Lets the workload's annotation sandglass.dev/promote-now skip soaks, checks and approvals."),
  access: accessSchema
    .optional()
    .describe('Who may approve and override. Default: whoever may edit its releases.'),
  historyLimit: int32
    .min(0)
    .optional()
    .meta({ default: DEFAULT_HISTORY_LIMIT })
    .describe('Completed releases to keep.'),
  appliedGeneration: int64
    .optional()
    .describe('Admission sets it, so that each apply makes a new generation. Leave it out of the manifest.'),
});

export const statusSchema = z.object({
  ...conditionFields,
  stableRevision: z.string().optional().describe('What the pods return to.'),
  currentRevision: z.string().optional().describe('What the workload has as its template.'),
  rejectedRevision: z.string().optional().describe('It gets no pods until a retry.'),
  previousRevisions: z.array(z.string()).optional().describe('What an undo can return to, newest first.'),
  undoneRevisions: z.array(z.string()).optional().describe('They are rejected whenever they are applied.'),
  activeRelease: z.string().optional(),
  traffic: z
    .object({ weight: int32, weightInForce: int32.optional() })
    .optional()
    .describe('The percentage of requests for the new pods, as asked for and as in force.'),
  releaseCount: int64.optional().describe('The number of the latest release.'),
  history: z
    .array(
      z.object({
        release: z.string().optional().describe('A return within rollbackWindow has none.'),
        revision: z.string(),
        outcome: z.string().describe('Promoted, Rejected, RolledBack, Superseded or WorkloadGone.'),
        message: z.string(),
        change: z.string().optional().describe('The images before and after.'),
        time: dateTime,
      }),
    )
    .optional()
    .describe('The last outcomes, newest first.'),
  heldBy: z
    .enum(['Admission', 'Operator'])
    .optional()
    .describe('Admission holds the workload as its template changes. The operator holds it all the time.'),
  overrides: z
    .object({
      manager: z.string().optional(),
      count: int32,
      generation: int64,
      revision: z.string().optional(),
      time: dateTime,
    })
    .optional()
    .describe('How often another field manager has undone the hold.'),
  observedRetry: z.string().optional(),
  observedUndo: z.string().optional(),
  undoRefusal: z.string().optional().describe('Why that undo was not carried out.'),
  promoteNow: z
    .object({ reason: z.string(), revision: z.string() })
    .optional()
    .describe("The workload's annotation sandglass.dev/promote-now, and the revision that it counts for."),
});
