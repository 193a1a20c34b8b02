import { z } from 'zod';
import { decision } from '../approval/schema.js';
import { conditionFields } from '../conditions.js';
import { anyFields, dateTime, int32, int64, objectName } from '../crd.js';
import { measurementSchema } from '../metric-check/measurement.js';
import { parameterValues } from '../runbook/schema.js';

export const specSchema = z.object({
  runbook: objectName.describe('A Runbook in the same namespace.'),
  parameters: parameterValues.optional(),
  ttlSecondsAfterFinished: int32
    .optional()
    .describe('Delete it this long after it has ended. Negative: never.'),
});

const target = z.object({
  name: z.string().describe('It is empty for a Runbook with no forEach.'),
  uid: z.string().optional(),
  phase: z.enum(['Pending', 'Running', 'Held', 'Undoing', 'Succeeded', 'Failed', 'Aborted']),
  ending: z.enum(['Stop', 'Undo']).optional().describe('Set once its further steps are given up.'),
  message: z.string().optional().describe('Why it has failed.'),
  approvedBy: z.array(z.string()).optional().describe('Set where its steps are no longer listed.'),
});

const step = z.object({
  name: z.string(),
  target: z.string().optional(),
  isUndo: z.boolean().optional(),
  attempt: int32.optional(),
  phase: z.enum(['Pending', 'Running', 'Succeeded', 'Failed', 'Skipped']),
  reason: z.string().optional(),
  message: z.string().optional(),
  startTime: dateTime.optional(),
  completionTime: dateTime.optional(),
  since: int64.optional().describe('In milliseconds: what its timeout counts from.'),
  stop: z
    .object({ reason: z.enum(['TimedOut', 'Aborted', 'Undone']), at: int64, refusal: z.string().optional() })
    .optional()
    .describe('Why it has been told to stop.'),
  request: z
    .object({
      apiVersion: z.string(),
      kind: z.string(),
      name: z.string(),
      isMade: z.boolean().optional(),
      isWithdrawn: z.boolean().optional().describe('The run itself deletes it.'),
    })
    .optional(),
  workload: z.string().optional().describe('`Kind/name` of a workload whose changes it waits for.'),
  override: z.string().optional().describe('Why it began outside its window.'),
  approvals: z
    .array(z.object({ by: z.string(), decision, comment: z.string().optional(), time: dateTime }))
    .optional(),
  formerImages: z.record(z.string(), z.string()).optional().describe('What the undo of a release restores.'),
  revision: z.string().optional().describe('The attempt of a release that it has approved.'),
  checks: z.array(measurementSchema).optional(),
  passingSince: int64.optional(),
});

export const statusSchema = z.object({
  ...conditionFields,
  phase: z.enum(['Pending', 'Running', 'Held', 'Undoing', 'Succeeded', 'Failed', 'Aborted']).optional(),
  outcome: z.enum(['Succeeded', 'Failed', 'Aborted']).optional().describe('Set once it has ended.'),
  startTime: dateTime.optional(),
  completionTime: dateTime.optional(),
  runbook: anyFields.optional().describe("The Runbook's spec, as it was at the start."),
  runName: z.string().optional().describe('The value of ${run.name}.'),
  parameters: parameterValues.optional().describe('With the defaults.'),
  requester: z.string().optional().describe('Who has started it, as admission has proved.'),
  locks: z.array(z.string()).optional().describe('`Kind/name` of all that it works on.'),
  isClaiming: z.boolean().optional().describe('It is about to take its locks.'),
  targets: z.array(target).optional(),
  steps: z
    .array(step)
    .optional()
    .describe('Those that have begun. In a large fleet, not those of targets that are done.'),
  stop: z.object({ verb: z.enum(['abort', 'undo']), at: int64 }).optional(),
  observedSteering: z.record(z.string(), z.string()).optional(),
});

export type TargetStatus = z.infer<typeof target>;
export type StepStatus = z.infer<typeof step>;
