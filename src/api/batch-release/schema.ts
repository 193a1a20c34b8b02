import { z } from 'zod';
import { dateTime, int32, int64, intOrString } from '../crd.js';

// One schema for both API versions, so that neither needs a conversion webhook.

const workloadRef = z.object({ apiVersion: z.string(), kind: z.string(), name: z.string() });
const stringMap = z.record(z.string(), z.string());

const releasePlan = z.object({
  batches: z
    .array(
      z.object({ canaryReplicas: intOrString.describe('Updated pods in all: a number or a percentage.') }),
    )
    .optional(),
  batchPartition: int32
    .optional()
    .describe('The last batch that may run, from 0. Remove it to promote. Never set, all batches run.'),
  rolloutID: z.string().optional().describe('Labels each updated pod with this ID and its batch.'),
  failureThreshold: intOrString
    .optional()
    .describe('Unready updated pods that a batch tolerates. Default: 0.'),
  finalizingPolicy: z
    .string()
    .optional()
    .describe('Immediate (the default), or WaitResume to wait for the pods.'),
  patchPodTemplateMetadata: z
    .object({ annotations: stringMap.optional(), labels: stringMap.optional() })
    .optional()
    .describe('Added to the pods of the canary Deployment.'),
  rollingStyle: z.string().optional().describe('Partition (the default), Canary or BlueGreen.'),
  // The only default: a Rollout overwrites any difference in the spec, and it always sends this field.
  enableExtraWorkloadForCanary: z
    .boolean()
    .optional()
    .meta({ default: false, description: 'Means Canary when rollingStyle is empty.' }),
});

export const specSchema = z.object({
  workloadRef: workloadRef.optional().describe('A workload in the namespace of this release.'),
  targetReference: z
    .object({ workloadRef: workloadRef.optional() })
    .optional()
    .describe('Where v1alpha1 has the workloadRef.'),
  releasePlan,
});

export const statusSchema = z.object({
  phase: z.string().optional().describe('Preparing, Progressing, Finalizing or Completed.'),
  message: z.string().optional().describe('What the release is doing, or why it waits.'),
  conditions: z
    .array(
      z.object({
        type: z.string(),
        status: z.string(),
        reason: z.string(),
        message: z.string(),
        lastUpdateTime: dateTime.optional(),
        lastTransitionTime: dateTime.optional(),
      }),
    )
    .optional(),
  canaryStatus: z
    .object({
      currentBatch: int32,
      batchState: z.string().optional().describe('Upgrading, Verifying or Ready.'),
      batchReadyTime: dateTime.optional(),
      updatedReplicas: int32.optional(),
      updatedReadyReplicas: int32.optional(),
      noNeedUpdateReplicas: int32.optional(),
    })
    .optional(),
  stableRevision: z.string().optional(),
  updateRevision: z.string().optional(),
  observedWorkloadReplicas: int32.optional(),
  observedGeneration: int64.optional(),
  observedRolloutID: z.string().optional(),
  observedReleasePlanHash: z.string().optional(),
  collisionCount: int32.optional(),
});
