import { z } from 'zod';
import { transitionNumber } from '../conditions.js';
import { LIMITS } from '../core/limits.js';
import { dateTime, int32, int64 } from '../crd.js';

export const DEFAULT_GRACE_SECONDS = 300;

const dnsName = (maxLength: number): z.ZodString =>
  z
    .string()
    .max(maxLength)
    .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);

export const specSchema = z.object({
  namespace: dnsName(63).describe('Where the mirror pods are.'),
  staticPodName: dnsName(253).describe(
    "The name in the manifest. Each mirror pod is named `<this>-<its node's name>`.",
  ),
  nodeSelector: z
    .record(z.string(), z.string().max(63))
    .optional()
    .meta({ maxProperties: LIMITS.selectorLabels })
    .describe('Labels of the nodes that must run it. Default: all nodes.'),
  expectedImage: z
    .string()
    .optional()
    .describe('Only this image is recorded as the version. Default: any that all pods share.'),
  missingPodGraceSeconds: int32
    .min(0)
    .optional()
    .meta({ default: DEFAULT_GRACE_SECONDS })
    .describe('How long a pod may be missing, or its node not ready.'),
  managementState: z.string().optional().describe('`Unmanaged` or `Removed` leaves the status as it is.'),
});

export const conditionSchema = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: dateTime,
});

export const versionSchema = z.object({ name: z.string(), version: z.string() });

export const statusSchema = z.object({
  observedGeneration: int64.optional(),
  transition: transitionNumber,
  conditions: z
    .array(conditionSchema)
    .optional()
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] }),
  versions: z.array(versionSchema).optional().describe('The image tag that every pod last ran, ready.'),
  ready: z.string().optional().describe('Ready pods, of the nodes selected.'),
  nodes: z.array(z.object({ name: z.string(), image: z.string().optional(), ready: z.boolean() })).optional(),
});
