import { batchReleases } from '../../src/api/batch-release/wire.js';
import { replicaSets } from '../../src/api/core/apps.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import { pods } from '../../src/api/core/objects.js';
import { releasePolicies } from '../../src/api/release-policy/wire.js';
import type { Action } from './action.js';
import { isReleasing } from './delivery.js';
import type { Model } from './model.js';
import { isLive, ownerOf, versionOf } from './reading.js';
import { restarted } from './state.js';
import type { World } from './world.js';

export type Age = 'oldest' | 'newest';

const NONE = '(there is none)';

export function deletePod(age: Age): Action {
  return {
    name: `delete the ${age} pod`,
    isPossible: hasPods,
    async run(model, world) {
      const pod = pick(world.livePods, age, versionOf);
      if (!pod) return NONE;
      model.harmed.add(pod.metadata.uid);
      if (model.setup.kind === 'DaemonSet') model.exposed.add(model.template);
      await world.remove(pods, pod);
      return `${pod.metadata.name} of ${versionOf(pod)}`;
    },
  };
}

export function deleteReplicaSet(age: Age): Action {
  return {
    name: `delete the ${age} ReplicaSet`,
    isPossible: (model) => model.setup.kind === 'Deployment' && hasPods(model),
    async run(model, world) {
      const inUse = world.replicaSets.stored().filter((set) => isLive(set) && set.spec.replicas);
      const set = pick(inUse, age, ({ spec }) => versionOf(spec.template));
      if (!set) return NONE;
      await withPodsOf([set], model, world, () => world.remove(replicaSets, set));
      return `${set.metadata.name} of ${versionOf(set.spec.template)}`;
    },
  };
}

export const deleteCanary: Action = {
  name: 'delete the canary',
  isPossible: (model) => model.setup.style === 'Canary' && isReleasing(model),
  async run(model, world) {
    const canary = world.canaries.findLast(isLive);
    if (!canary) return NONE;
    const sets = world.replicaSets.stored().filter((set) => ownerOf(set).uid === canary.metadata.uid);
    await withPodsOf(sets, model, world, () => world.remove(world.resource, canary));
    return canary.metadata.name;
  },
};

export const deleteRelease: Action = {
  name: 'delete the release',
  isPossible: (model) => model.isUnreleased && !model.mayHaveBadStable,
  async run(model, world) {
    const { release } = world;
    if (!release) return NONE;
    model.step(restarted);
    await world.remove(batchReleases, release);
    return release.metadata.name;
  },
};

export const recreatePolicy: Action = {
  name: 'delete the policy and create it again',
  isPossible: (model) => !model.mayHaveBadStable,
  async run(model, world) {
    model.step(restarted);
    await world.remove(releasePolicies, world.policy!);
    await world.createPolicy();
  },
};

export function hasPods(model: Readonly<Model>): boolean {
  return model.replicas > 0 && !model.mayHaveBadStable;
}

/** By version, since names and times differ from run to run. */
export function pick<T>(objects: T[], age: Age, version: (object: T) => string): T | undefined {
  const sorted = objects.toSorted((a, b) => version(a).localeCompare(version(b), 'en', { numeric: true }));
  return sorted.at(age === 'oldest' ? 0 : -1);
}

/** Resolves when the garbage collector has followed the deletion up. */
async function withPodsOf(sets: KubeObject[], model: Model, world: World, remove: () => Promise<void>) {
  const owners = sets.map(({ metadata }) => metadata.uid);
  const doomed = () => world.livePods.filter((pod) => owners.includes(ownerOf(pod).uid));
  for (const uid of [...owners, ...doomed().map(({ metadata }) => metadata.uid)]) model.harmed.add(uid);
  await remove();
  await world.wait('their pods to go', () => doomed().length === 0);
}
