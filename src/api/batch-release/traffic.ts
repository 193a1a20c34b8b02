import { z } from 'zod';
import { LIMITS } from '../core/limits.js';
import { choiceOf, intOrString, objectName } from '../crd.js';
import { ROUTE_KINDS, ROUTE_LIMITS } from '../gateway.js';

export const matchSchema = z.strictObject({
  headers: z
    .array(
      z.strictObject({
        name: z
          .string()
          .max(256)
          .regex(/^[\w!#$%&'*+.^`|~-]+$/),
        value: z.string().min(1).max(1024),
        type: z.enum(['Exact', 'RegularExpression']).optional(),
      }),
    )
    .min(1)
    .max(ROUTE_LIMITS.headers),
});

export const trafficSchema = z.strictObject({
  service: objectName.describe('The Service that the routes name.'),
  routes: z
    .array(z.strictObject({ kind: choiceOf(ROUTE_KINDS).max(64).optional(), name: objectName }))
    .min(1)
    .max(LIMITS.routes)
    .describe('HTTPRoutes, the default kind, and GRPCRoutes in this namespace.'),
  weights: z
    .array(intOrString)
    .max(LIMITS.batches)
    .optional()
    .describe(
      "The percentage of requests for the new pods in each batch. Default: the batch's share of pods.",
    ),
  match: z
    .array(matchSchema)
    .max(8)
    .optional()
    .describe('Requests that have all the headers of any entry go to the new pods.'),
  propagation: z
    .string()
    .max(64)
    .optional()
    .describe('The wait after each change that the gateway has accepted. Default: 10s.'),
});

export type TrafficSpec = z.infer<typeof trafficSchema>;

const time = z.number();
const percent = z.int().min(0).max(100);

/** In a release's record, from its first write to a route until the last is undone. Labels read `key=value`. */
export const routingSchema = z.object({
  service: z.string(),
  routes: z.array(
    z.object({ kind: z.enum(ROUTE_KINDS), name: z.string(), isDropped: z.boolean().optional() }),
  ),
  propagationMs: z.number(),
  /**
   * - `Promoting`: the batches are over, and the new pods become enough for all requests.
   * - `HandedOver`: they have all, and the stable pods may be gone.
   * - `Restoring`: the routes name the user's Service again.
   */
  stage: z.enum(['Promoting', 'HandedOver', 'Restoring']).optional(),
  /** The label of the pods that get whatever the new ones do not. */
  main: z.string().optional(),
  /** The label of the new pods. */
  updated: z.string().optional(),
  /** Without it, they are in no route. */
  weight: percent.optional(),
  matches: z.array(matchSchema).optional(),
  /** The gateway has known them as a backend, so they may have weight. */
  hasJoined: z.boolean().optional(),
  /** The last batch whose smoke tests have passed. */
  tested: z.int().optional(),
  /** A hash of what the routes should say, and since when. */
  asked: z.object({ hash: z.string(), at: time, isWritten: z.boolean().optional() }).optional(),
  acceptedAt: time.optional(),
  /** Without it, requests go by the number of pods. */
  inForce: percent.optional(),
  /** The API server's last lasting answer to one of our writes. */
  refusal: z.object({ message: z.string(), at: time }).optional(),
  /** Since when the pods that lost their requests have been awaited, and gone. */
  drain: z.object({ since: time, endedAt: time.optional() }).optional(),
});

export type Routing = z.infer<typeof routingSchema>;

/** On a route, beside the claim. They let the janitor and admission read our rules with no release at hand. */
export const RouteMark = {
  service: 'sandglass.dev/service',
  main: 'sandglass.dev/main-service',
  canary: 'sandglass.dev/canary-service',
  weight: 'sandglass.dev/canary-weight',
} as const;

/** On a release's Services and Jobs. Kubernetes copies it to a Service's EndpointSlices. */
export const RELEASE_UID_LABEL = 'sandglass.dev/release-uid';

/** On the pods of a canary that has traffic, which gives them another hash than the promoted pods have. */
export const CANARY_LABEL = 'sandglass.dev/canary';
