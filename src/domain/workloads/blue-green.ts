import { z } from 'zod';
import { Annotation } from '../../api/batch-release/wire.js';
import { share } from '../../api/core/amount.js';
import { parseJson } from '../../api/core/annotations.js';
import type { IntOrString, KubeObject } from '../../api/core/meta.js';
import type { Allowance, WorkloadSpec } from './workload.js';

// What the BlueGreen style is on any workload: new pods come as surge, and turn Ready but never Available,
// so the workload's controller removes no old one.

export const NEVER_AVAILABLE_SECONDS = 2 ** 31 - 2;

// Anyone can edit an annotation, so a saved value that makes no sense counts as absent.
const limit = z.union([z.number(), z.string()]).optional().catch(undefined);
const seconds = z.number().positive().optional().catch(undefined);
export const limitsSchema = z.object({ maxUnavailable: limit, maxSurge: limit });
const originalsSchema = limitsSchema.extend({ minReadySeconds: seconds, progressDeadlineSeconds: seconds });

/** The settings that the style overwrites, in the order in which upstream saves them. */
export type Originals = z.infer<typeof originalsSchema>;

export function savedOriginals({ metadata }: KubeObject): Originals | undefined {
  return originalsSchema.safeParse(parseJson(metadata.annotations?.[Annotation.originalStrategy])).data;
}

/** What the workload asks of a new pod, whatever the style has put in its place. */
export function ownMinReadySeconds(object: WorkloadSpec): number {
  const { minReadySeconds = 0 } = object.spec;
  return minReadySeconds < NEVER_AVAILABLE_SECONDS
    ? minReadySeconds
    : (savedOriginals(object)?.minReadySeconds ?? 0);
}

/** As the batch is written, unless that would round to another number of pods. */
export function surgeFor({ updated, asWritten }: Allowance, replicas: number): IntOrString {
  return asWritten !== undefined && share(asWritten, replicas) === updated ? asWritten : updated;
}
