import { Annotation } from '../../api/batch-release/wire.js';
import { share } from '../../api/core/amount.js';
import { isRecord, parseJson } from '../../api/core/annotations.js';
import type { IntOrString, KubeObject } from '../../api/core/meta.js';
import type { Allowance, WorkloadSpec } from './workload.js';

// What the BlueGreen style is on any workload: new pods come as surge, and turn Ready but never Available,
// so the workload's controller removes no old one.

export const NEVER_AVAILABLE_SECONDS = 2 ** 31 - 2;

/** The settings that the style overwrites, in the order in which upstream saves them. */
export interface Originals {
  maxUnavailable?: IntOrString;
  maxSurge?: IntOrString;
  minReadySeconds?: number;
  progressDeadlineSeconds?: number;
}

export function savedOriginals({ metadata }: KubeObject): Originals | undefined {
  const saved = parseJson(metadata.annotations?.[Annotation.originalStrategy]);
  if (!isRecord(saved)) return undefined;
  const seconds = (value: unknown): number | undefined =>
    typeof value === 'number' && value > 0 ? value : undefined;
  return {
    maxUnavailable: asIntOrString(saved.maxUnavailable),
    maxSurge: asIntOrString(saved.maxSurge),
    minReadySeconds: seconds(saved.minReadySeconds),
    progressDeadlineSeconds: seconds(saved.progressDeadlineSeconds),
  };
}

/** What the workload asks of a new pod, whatever the style has put in its place. */
export function ownMinReadySeconds(object: WorkloadSpec): number {
  const { minReadySeconds = 0 } = object.spec;
  return minReadySeconds < NEVER_AVAILABLE_SECONDS
    ? minReadySeconds
    : (savedOriginals(object)?.minReadySeconds ?? 0);
}

export function asIntOrString(value: unknown): IntOrString | undefined {
  return typeof value === 'number' || typeof value === 'string' ? value : undefined;
}

/** As the batch is written, unless that would round to another number of pods. */
export function surgeFor({ updated, asWritten }: Allowance, replicas: number): IntOrString {
  return asWritten !== undefined && share(asWritten, replicas) === updated ? asWritten : updated;
}
