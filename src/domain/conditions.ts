import type { ConditionFields } from '../api/conditions.js';
import { shortened } from '../api/core/limits.js';
import { timestamp } from '../api/core/time.js';

const TYPES = ['Ready', 'Reconciling', 'Stalled'] as const;

/** Where an object of our own kinds stands: the one condition that is true, and why. */
export interface Condition {
  type: (typeof TYPES)[number];
  reason: string;
  message: string;
}

interface WithConditions {
  metadata: { generation?: number };
  status?: ConditionFields;
}

interface Stored {
  type: string;
  status: string;
  lastTransitionTime?: string;
}

/** Replaces or adds each by its type, and keeps the rest. `lastTransitionTime` moves only when the status does. */
export function setConditions<C extends Stored>(
  existing: readonly C[] | undefined,
  wanted: Omit<C, 'lastTransitionTime'>[],
  now: number,
): C[] {
  const byType = new Map<string, C>(existing?.map((condition) => [condition.type, condition]));
  for (const condition of wanted) {
    const before = byType.get(condition.type);
    const since = before?.status === condition.status ? before.lastTransitionTime : undefined;
    byType.set(condition.type, { ...condition, lastTransitionTime: since ?? timestamp(now) } as C);
  }
  return [...byType.values()];
}

export function currentCondition({ status }: WithConditions): Condition | undefined {
  for (const type of TYPES) {
    const found = status?.conditions?.find((each) => each.type === type && each.status === 'True');
    if (found) return { type, reason: found.reason, message: found.message };
  }
  return undefined;
}

/** The status fields that say so. */
export function writeCondition(object: WithConditions, condition: Condition, now: number): ConditionFields {
  const ours = TYPES.map((type) => ({
    type,
    status: type === condition.type ? ('True' as const) : ('False' as const),
    reason: condition.reason,
    message: shortened(condition.message),
  }));
  return {
    observedGeneration: object.metadata.generation,
    conditions: setConditions(object.status?.conditions, ours, now),
  };
}
