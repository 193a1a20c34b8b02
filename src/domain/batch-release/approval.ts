import type { ReleaseRecord } from '../../api/batch-release/record.js';
import { type BatchRelease, Control } from '../../api/batch-release/wire.js';
import type { Plan } from './plan.js';

// An approval names the attempt that it is for, so that neither a new version nor a retry inherits it.

/** The batches to wait after, from 1. `undefined` if the annotation cannot be read. */
export function gatesOf({ metadata }: BatchRelease, batchCount: number): number[] | undefined {
  const gates = (metadata.annotations?.[Control.approveAfter] ?? '')
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(Number);
  return gates.every((gate) => Number.isInteger(gate) && gate >= 1 && gate <= batchCount)
    ? [...new Set(gates)]
    : undefined;
}

/** The value of the annotation that lets this attempt go on after each of its first `count` batches. */
export function approval(record: ReleaseRecord, count: number): string {
  return `${attemptOf(record)}:${count}`;
}

/** Whether this attempt skips its soaks, checks and approvals. Before its first batch it has no revision yet. */
export function isPromotedNow({ metadata }: BatchRelease, record: ReleaseRecord): boolean {
  const attempt = metadata.annotations?.[Control.promoteNow];
  return attempt === attemptOf({ ...record, revision: record.revision ?? attempt?.split('/')[0] });
}

/** The plan, with its `partition` at the next batch that waits for an approval. */
export function withApprovals(plan: Plan, release: BatchRelease, record: ReleaseRecord): Plan {
  if (isPromotedNow(release, record)) return { ...plan, partition: undefined };
  const [attempt, count] = (release.metadata.annotations?.[Control.approved] ?? '').split(':');
  const approved = attempt === attemptOf(record) ? Number(count) || 0 : 0;
  const gates = [
    ...(gatesOf(release, plan.batches.length) ?? []).map((gate) => gate - 1),
    ...(plan.partition === undefined ? [] : [Math.max(plan.partition, approved)]),
  ].filter((index) => index >= approved && index < plan.batches.length);
  return { ...plan, partition: gates.length > 0 ? Math.min(...gates) : undefined };
}

export function attemptOf({ revision = '', round = 0 }: ReleaseRecord): string {
  return `${revision}/${round}`;
}
