import { share } from '../../api/core/amount.js';
import type { RollingUpdate } from '../../api/core/apps.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { ReleaseCondition } from '../batch-release/condition.js';

// The hold of workloads that have `spec.updateStrategy.rollingUpdate.partition`.

/** Above any number of replicas, so that the hold outlasts scaling. */
export const FULL_PARTITION = 32767;

type Partitioned = KubeObject & {
  spec: { updateStrategy?: { type?: string; rollingUpdate?: RollingUpdate } };
};

export function isHeldByPartition({ spec }: Partitioned, replicas: number): boolean {
  const { partition = 0, paused = false } = spec.updateStrategy?.rollingUpdate ?? {};
  return paused || share(partition, replicas) >= Math.max(replicas, 1);
}

export function refusalOfOnDelete(
  { kind }: ApiResource,
  { metadata, spec }: Partitioned,
): ReleaseCondition | undefined {
  if (spec.updateStrategy?.type !== 'OnDelete') return undefined;
  const message = `${kind} ${metadata.name} has spec.updateStrategy.type OnDelete; expected RollingUpdate`;
  return { reason: 'UnsupportedStrategy', message };
}

export function setPartition({ spec }: Partitioned, partition: number): void {
  // Someone may have switched to OnDelete since the claim. That holds it too, and allows no partition.
  if (spec.updateStrategy?.type === 'OnDelete') return;
  spec.updateStrategy = {
    ...spec.updateStrategy,
    rollingUpdate: { ...spec.updateStrategy?.rollingUpdate, partition },
  };
  unpause(spec.updateStrategy.rollingUpdate);
}

export function clearPartition({ spec }: Partitioned): void {
  const { rollingUpdate } = spec.updateStrategy ?? {};
  if (rollingUpdate?.partition) rollingUpdate.partition = undefined;
  unpause(rollingUpdate);
}

/** Kruise's workloads can also be held by `paused`, which would keep a partition from having any effect. */
export function unpause(strategy: { paused?: boolean } | undefined): void {
  if (strategy?.paused) strategy.paused = undefined;
}
