import { z } from 'zod';
import { dateTime, int32, int64, intOrString } from '../crd.js';

// As loose as upstream's CRD, so that admission can answer a bad value with upstream's message.

const preStop = z.object({
  exec: z.object({ command: z.array(z.string()).optional() }).optional(),
  httpGet: z
    .object({
      host: z.string().optional(),
      httpHeaders: z.array(z.object({ name: z.string(), value: z.string() })).optional(),
      path: z.string().optional(),
      port: intOrString,
      scheme: z.string().optional(),
    })
    .optional(),
  tcpSocket: z.object({ host: z.string().optional(), port: intOrString }).optional(),
});

const port = z.object({
  containerPort: int32,
  hostIP: z.string().optional(),
  hostPort: int32.optional(),
  name: z.string().optional(),
  protocol: z.string().optional().meta({ default: 'TCP' }),
});

const container = z.object({
  name: z.string().describe('A container or native sidecar of the Pod.'),
  statusContext: z
    .object({ containerID: z.string(), restartCount: int32 })
    .optional()
    .describe('The instance that ran at admission. Filled in for you.'),
  preStop: preStop.optional().describe("A copy of the container's hook. Filled in for you."),
  ports: z.array(port).optional().describe('The ports that an httpGet hook may name. Filled in for you.'),
});

export const strategySchema = z.object({
  failurePolicy: z
    .string()
    .optional()
    .describe('Fail (the default) ends the request at the first failed container. Ignore carries on.'),
  orderedRecreate: z.boolean().optional().describe('Stop a container only once the one before it is back.'),
  forceRecreate: z
    .boolean()
    .optional()
    .describe('Stop a container even if it has restarted since admission.'),
  terminationGracePeriodSeconds: int64
    .optional()
    .describe("Time for each container's hook and stop together. Defaults to the Pod's."),
  unreadyGracePeriodSeconds: int64
    .optional()
    .describe(
      'Hold the Pod unready this long before the first stop. Needs the KruisePodReady readiness gate.',
    ),
  minStartedSeconds: int32.optional().describe('How long a new container must have run to count as back.'),
});

export const specSchema = z.object({
  podName: z.string().describe('A Pod in the namespace of this request.'),
  containers: z.array(container).describe('The containers to restart, in the order in which they stop.'),
  strategy: strategySchema.optional(),
  activeDeadlineSeconds: int64.optional().describe('Give up this long after creation. At least 3.'),
  ttlSecondsAfterFinished: int32
    .optional()
    .describe('Delete the request this long after it has finished. Negative: never.'),
});

export const statusSchema = z.object({
  phase: z.string().describe('Pending, Recreating or Completed. A failed request is Completed too.'),
  completionTime: dateTime.optional().describe('Set when the request has finished, and only then.'),
  // Upstream's CRD has no such field, and drops it.
  outcome: z.string().optional().describe('Succeeded or Failed, once it has finished.'),
  message: z.string().optional().describe('Why the request waits, or why it failed. Success has none.'),
  containerRecreateStates: z
    .array(
      z.object({
        name: z.string(),
        phase: z.string().describe('Pending, Recreating, Succeeded or Failed.'),
        message: z.string().optional(),
        isKilled: z.boolean().optional().describe('Whether this request stopped the container.'),
      }),
    )
    .optional(),
});
