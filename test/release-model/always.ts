import type { Pod } from '../../src/api/core/objects.js';
import { NAME } from './manifest.js';
import type { Model } from './model.js';
import { isLive, isReady, measurement, ownerOf, versionOf } from './reading.js';
import type { World } from './world.js';

// The rules that hold after every change. A breach is blamed on the event that makes it.

export function watchRules(model: Model, world: World): void {
  const known = new Set(world.pods.stored().map(({ metadata }) => metadata.uid));
  const serving = new Set(world.livePods.filter(isReady).map(({ metadata }) => metadata.uid));
  world.pods.listeners.add((pod) => {
    const { uid } = pod.metadata;
    const lives = isLive(pod) && world.pods.of(uid).goneAt === undefined;
    const isNew = !known.has(uid);
    const wasServing = serving.delete(uid);
    known.add(uid);
    if (lives && isReady(pod)) serving.add(uid);
    if (isHarmed(model, pod)) {
      model.harmed.add(uid);
      return;
    }
    const breach = isNew
      ? (beyondBatches(model, world, pod) ?? beyondSurge(model, world))
      : wasServing && !lives && belowAvailability(model, world);
    if (breach) world.fail(`${breach}, as pod ${pod.metadata.name} ${isNew ? 'came' : 'went'}`);
  });

  // Kubernetes counts a Deployment's surge in the sizes of its ReplicaSets, and their pods lag behind.
  world.replicaSets.listeners.add(({ metadata }) => {
    const sets = world.replicaSets
      .stored()
      .filter((set) => ownerOf(set).name === NAME && !model.harmed.has(set.metadata.uid));
    const size = sets.reduce((sum, { spec }) => sum + (spec.replicas ?? 1), 0);
    const most = mostPods(model, model.mostReplicas);
    if (size > most)
      world.fail(
        `rule 1: with ${metadata.name}, the ReplicaSets want ${size} pods, and the surge allows ${most}`,
      );
  });

  world.policies.listeners.add(({ status }) => {
    const [version] =
      [...world.revisions].find(([, revision]) => revision === status?.rejectedRevision) ?? [];
    // BlueGreen rolls a superseded version back as it would a rejected one.
    if (version === model.template && !model.condemned.has(version))
      world.fail(`rule 3: ${version} is rejected for no fault`);
  });
}

function isHarmed({ harmed }: Model, pod: Pod): boolean {
  return harmed.has(pod.metadata.uid) || harmed.has(ownerOf(pod).uid);
}

/** The most pods that the workload may have at this size, a canary's aside. */
export function mostPods({ setup }: Model, replicas: number): number {
  if (setup.kind !== 'Deployment') return replicas;
  if (setup.style === 'BlueGreen') return 2 * replicas;
  return replicas + (setup.declared?.maxSurge ?? Math.ceil(replicas / 4));
}

function beyondBatches(model: Model, world: World, pod: Pod): string | undefined {
  const version = versionOf(pod);
  const count = measurement(world.livePods.filter((each) => !isHarmed(model, each)))[version] ?? 0;
  const limit = model.limits.get(version) ?? 0;
  if (count <= limit || model.exposed.has(version)) return undefined;
  return `rule 2: ${version} has ${count} pods, and its batches gave it ${limit}`;
}

function beyondSurge(model: Model, world: World): string | undefined {
  const { kind } = model.setup;
  if (kind === 'Deployment') return undefined;
  const { length } = world.livePods.filter((pod) => !isHarmed(model, pod));
  // A DaemonSet's controller may fill a node in the moment in which the operator gives it a stable pod.
  const most = model.mostReplicas + (kind === 'DaemonSet' && model.exposed.size > 0 ? 1 : 0);
  return length > most ? `rule 1: there are ${length} pods, and the surge allows ${most}` : undefined;
}

function belowAvailability(model: Model, world: World): string | undefined {
  const { kind, declared } = model.setup;
  const replicas = model.fewestReplicas;
  const fewest =
    replicas - (kind === 'Deployment' ? (declared?.maxUnavailable ?? Math.floor(replicas / 4)) : 1);
  const ready = world.livePods.filter(isReady).map(({ metadata }) => metadata.uid);
  // Whoever stopped this pod may not have seen the harm yet.
  const harmed = [...model.harmed].filter((uid) => world.pods.of(uid).versions.some(isReady));
  if (new Set([...ready, ...harmed]).size >= fewest || model.mayHaveBadStable) return undefined;
  return `rule 1: ${ready.length} pods are ready, and the workload wants ${fewest}`;
}
