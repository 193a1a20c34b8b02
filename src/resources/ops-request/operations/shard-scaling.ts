import { isDeleting } from '../../core/meta.js';
import { type Component, shardingDefinitions } from '../kubeblocks.js';
import type { Scene, Target } from '../scene.js';
import { type Ending, refused } from '../status.js';
import type { Item } from '../tracking.js';

// A HorizontalScaling that changes the number of shards. KubeBlocks chooses which ones, under random names.

export async function checkShards(
  scene: Scene,
  target: Target,
  shards: number,
  path: string,
): Promise<Ending | undefined> {
  if (!target.sharding) return refused(`${path}.shards: ${target.name} is a component, not a sharding`);
  const definition = await scene.find(shardingDefinitions, target.sharding.shardingDef ?? '');
  const { minShards, maxShards } = definition?.spec.shardsLimit ?? { minShards: 1, maxShards: 2048 };
  const isWithin = shards >= minShards && shards <= maxShards;
  return isWithin
    ? undefined
    : refused(`${path}.shards: ${shards} is outside the limit of ${minShards} to ${maxShards}`);
}

export async function trackShards(
  scene: Scene,
  target: Target,
  shards: number,
): Promise<{ items: Item[]; total: number; unseen: number }> {
  const before = scene.last(target.name)?.shards ?? shards;
  const present = await scene.shards(target);
  const item = (name: string, status: Item['status'], state: string): Item => ({
    component: target.name,
    objectKey: `Component/${name}`,
    status,
    message: `Component/${name} ${state}`,
  });
  const total = Math.abs(shards - before);

  if (shards >= before) {
    const { existing } = scene.memo;
    const isNew = ({ metadata }: Component): boolean =>
      existing
        ? !existing.includes(metadata.name)
        : Date.parse(metadata.creationTimestamp) >= scene.startedAt;
    const items = present.filter(isNew).map(({ metadata: { name }, status }) => {
      if (status?.phase === 'Running') return item(name, 'Succeed', 'is running');
      return status?.phase === 'Failed'
        ? item(name, 'Failing', 'has failed')
        : item(name, 'Processing', 'is starting');
    });
    return { items, total, unseen: 0 };
  }

  const reported = scene
    .reported(target.name)
    .map(({ objectKey = '' }) => objectKey.replace('Component/', ''));
  const prefix = `${scene.clusterName}-${target.name}-`;
  const known = new Set([
    ...reported,
    ...(scene.memo.existing ?? []).filter((name) => name.startsWith(prefix)),
  ]);
  const gone = [...known].filter((name) => !present.some(({ metadata }) => metadata.name === name));
  const items = [
    ...gone.map((name) => item(name, 'Succeed', 'is gone')),
    ...present.filter(isDeleting).map(({ metadata }) => item(metadata.name, 'Processing', 'is going')),
  ];
  // In a request that upstream began, a shard may have gone before anyone noted its name.
  return { items, total, unseen: Math.max(before - present.length - gone.length, 0) };
}
