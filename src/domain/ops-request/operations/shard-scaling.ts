import { isDeleting } from '../../../api/core/meta.js';
import { type Component, components, shardingDefinitions } from '../../../api/ops-request/kubeblocks.js';
import type { ObservedState, Target } from '../observed.js';
import { type Outcome, refused } from '../status.js';
import type { Item } from '../tracking.js';

// A HorizontalScaling that changes the number of shards. KubeBlocks chooses which ones, under random names.

export async function checkShards(
  observed: ObservedState,
  target: Target,
  shards: number,
  path: string,
): Promise<Outcome | undefined> {
  if (!target.sharding) return refused(`${path}.shards: ${target.name} is a component, not a sharding`);
  const definition = await observed.find(shardingDefinitions, target.sharding.shardingDef ?? '');
  const { minShards, maxShards } = definition?.spec.shardsLimit ?? { minShards: 1, maxShards: 2048 };
  const isWithin = shards >= minShards && shards <= maxShards;
  return isWithin
    ? undefined
    : refused(`${path}.shards: ${shards} is outside the limit of ${minShards} to ${maxShards}`);
}

/** It counts what exists, since a request that this one has superseded may have left another number than the spec's. */
export async function trackShards(
  observed: ObservedState,
  target: Target,
  shards: number,
): Promise<{ items: Item[]; total: number; unseen: number }> {
  const before = observed.last(target.name)?.shards ?? shards;
  const { existing } = observed.checkpoint;
  const present = await observed.shards(target);
  const staying = present.filter((shard) => !isDeleting(shard));
  const isNew = ({ metadata }: Component): boolean =>
    existing
      ? !existing.includes(metadata.name)
      : shards > before && Date.parse(metadata.creationTimestamp) >= observed.startedAt;
  const item = (name: string, status: Item['status'], state: string): Item => ({
    component: target.name,
    objectKey: `Component/${name}`,
    status,
    message: `Component/${name} ${state}`,
  });

  const gone = await goneShards(observed, target);
  const items = [
    ...staying.filter(isNew).map(({ metadata: { name }, status }) => {
      if (status?.phase === 'Running') return item(name, 'Succeed', 'is running');
      return status?.phase === 'Failed'
        ? item(name, 'Failing', 'has failed')
        : item(name, 'Processing', 'is starting');
    }),
    ...gone.map((name) => item(name, 'Succeed', 'is gone')),
    ...present.filter(isDeleting).map(({ metadata }) => item(metadata.name, 'Processing', 'is going')),
  ];
  // In a request that upstream began, a shard may have gone before anyone noted its name.
  const unseen = existing ? 0 : Math.max(before - Math.max(present.length, shards) - gone.length, 0);
  return { items, total: items.length + unseen + Math.abs(shards - staying.length), unseen };
}

async function goneShards(observed: ObservedState, target: Target): Promise<string[]> {
  const reported = observed
    .reported(target.name)
    .map(({ objectKey = '' }) => objectKey.replace('Component/', ''));
  const remembered = (observed.checkpoint.existing ?? []).filter(
    (name) => name.slice(0, name.lastIndexOf('-')) === `${observed.clusterName}-${target.name}`,
  );
  // All of them, since a component of its own, such as `shard-api`, can be named just as a shard is.
  const present = new Set((await observed.owned(components)).map(({ metadata }) => metadata.name));
  return [...new Set([...reported, ...remembered])].filter((name) => !present.has(name));
}
