import { type Amount, share } from '../../api/core/amount.js';
import type { IntOrString } from '../../api/core/meta.js';

/**
 * The updated pods that a batch asks for. With `sparesOne`, a percentage short of 100 leaves an old pod,
 * so that rounding up cannot finish the release early.
 */
export function plannedPods(amount: Amount, replicas: number, sparesOne = false): number {
  const isPartial = typeof amount === 'string' && Number.parseInt(amount, 10) < 100;
  return Math.min(share(amount, replicas), sparesOne && isPartial && replicas > 1 ? replicas - 1 : replicas);
}

/** A percentage follows the CloneSet when it is scaled, so it is used wherever it keeps exactly `old` pods. */
export function cloneSetPartition(amount: Amount | undefined, old: number, replicas: number): Amount {
  if (typeof amount !== 'string') return old;
  if (old >= replicas) return '100%';
  const percent = old <= 0 ? 0 : Math.max(Math.floor((old * 100) / replicas), 1);
  return share(`${percent}%`, replicas) === old ? `${percent}%` : old;
}

export interface Counts {
  updated: number;
  updatedReady: number;
}

export function isBatchReady({ updated, updatedReady }: Counts, desired: number, threshold: Amount): boolean {
  const tolerance = share(threshold, updated);
  return updated >= desired && updatedReady + tolerance >= desired && (desired === 0 || updatedReady > 0);
}

export interface RollingLimits {
  surge: number;
  unavailable: number;
}

export function rollingLimits(
  maxSurge: IntOrString,
  maxUnavailable: IntOrString,
  replicas: number,
): RollingLimits {
  const [surge, unavailable] = [share(maxSurge, replicas), share(maxUnavailable, replicas, Math.floor)];
  return { surge, unavailable: surge === 0 && unavailable === 0 ? 1 : unavailable };
}
