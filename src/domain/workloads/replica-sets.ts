import {
  type Deployment,
  deployments,
  type PodTemplate,
  type ReplicaSet,
  replicaSets,
} from '../../api/core/apps.js';
import { annotate, canonicalJson, type Change, edit, mark } from '../../api/core/change.js';
import { byAge, ownedBy } from '../../api/core/meta.js';
import { shortHash } from '../../api/core/names.js';
import type { RollingLimits } from './arithmetic.js';
import { NEVER_AVAILABLE_SECONDS } from './blue-green.js';

export const TEMPLATE_HASH = 'pod-template-hash';
const REVISION = 'deployment.kubernetes.io/revision';
const DESIRED_REPLICAS = 'deployment.kubernetes.io/desired-replicas';
const MAX_REPLICAS = 'deployment.kubernetes.io/max-replicas';

/** The same for a Deployment's template and for that of its ReplicaSet, whoever made it. */
export function templateHash(template: PodTemplate): string {
  const labels = { ...template.metadata?.labels, [TEMPLATE_HASH]: undefined };
  return shortHash(canonicalJson({ ...template, metadata: { ...template.metadata, labels } }));
}

export function sizeOf(set: ReplicaSet | undefined): number {
  return set?.spec.replicas ?? 0;
}

export function revisionOf({ metadata }: ReplicaSet): number {
  return Number(metadata.annotations?.[REVISION]) || 0;
}

/** The number that it had before its template came back, or 0. */
export function formerRevisionOf({ metadata }: ReplicaSet): number {
  return Number(metadata.annotations?.[`${REVISION}-history`]?.split(',').at(-1)) || 0;
}

export function resize(set: ReplicaSet, replicas: number, annotations?: Record<string, string>): Change[] {
  return edit(replicaSets, set, (copy) => {
    copy.spec.replicas = replicas;
    if (annotations) mark(copy, 'annotations', annotations);
  });
}

export interface Move {
  deployment: Deployment;
  limits: RollingLimits;
  /** The ReplicaSet that should get `goal` pods. `undefined` makes one from the Deployment's template. */
  favoured: ReplicaSet | undefined;
  goal: number;
  /** They share the remaining pods. The first grows, and the last shrinks first. */
  others: ReplicaSet[];
  /** The others keep the surge too, so that a `RollingUpdate` that comes back has none to hand out. */
  keepsSurge?: boolean;
}

/**
 * One round of moving pods between the ReplicaSets of a paused Deployment, within its surge and availability.
 * The sizes come from the goal alone, so repeated scaling cannot make them drift.
 */
export function moveReplicas({ deployment, limits, favoured, goal, others, keepsSurge }: Move): Change[] {
  const replicas = deployment.spec.replicas ?? 1;
  const all = favoured ? [favoured, ...others] : others;
  const goalOfOthers = replicas - goal + (keepsSurge && goal > 0 && goal < replicas ? limits.surge : 0);

  // The built-in controller empties every other ReplicaSet once its newest is full and annotated as such.
  const shrinking = goal < replicas ? [favoured] : others;
  const full = shrinking.find((set) => set && replicas > 0 && sizeOf(set) === replicas);
  if (full?.metadata.annotations?.[DESIRED_REPLICAS] !== undefined && isNewest(deployment, full)) {
    return annotate(replicaSets, full, { [DESIRED_REPLICAS]: undefined });
  }

  let room = replicas + limits.surge - sum(all, (set) => Math.max(sizeOf(set), set.status?.replicas ?? 0));
  let spare = sum(all, availableOf) - (replicas - limits.unavailable);
  const grown = (set: ReplicaSet | undefined, wanted: number): number => {
    // It also resizes a lone ReplicaSet to the full count, so an empty one gets a pod even with no room.
    const added = Math.min(wanted, Math.max(room, sizeOf(set) === 0 ? 1 : 0));
    room -= added;
    return sizeOf(set) + added;
  };
  const shrunk = (set: ReplicaSet, unwanted: number): number => {
    // A ReplicaSet removes its unavailable pods first, which costs no availability.
    const free = sizeOf(set) - availableOf(set);
    const removed = Math.min(unwanted, sizeOf(set), free + Math.max(spare, 0));
    spare -= Math.max(removed - free, 0);
    return sizeOf(set) - removed;
  };
  const annotations = scaledFor(replicas, limits.surge);
  const sized = (set: ReplicaSet, size: number): Change[] =>
    size === sizeOf(set) ? [] : resize(set, size, annotations);

  if (goal > 0 && sizeOf(favoured) === 0 && room <= 0 && limits.surge > 0) {
    if (sum(others, sizeOf) < replicas + limits.surge) return [];
    const active = others.filter((set) => sizeOf(set) > 0).reverse();
    for (const set of active) {
      const rest = active.filter((other) => other !== set);
      const mayShrink = sizeOf(set) > 1 ? rest.length > 0 : rest.length > 1 || sizeOf(rest[0]) >= replicas;
      const smaller = mayShrink ? sized(set, shrunk(set, 1)) : [];
      if (smaller.length > 0) return smaller;
    }
  }

  const changes: Change[] = [];
  let surplus = sum(others, sizeOf) - goalOfOthers;
  if (sizeOf(favoured) < goal) {
    const size = grown(favoured, goal - sizeOf(favoured));
    changes.push(
      ...(favoured ? sized(favoured, size) : [newReplicaSet(deployment, others, size, annotations)]),
    );
  }
  if (surplus < 0 && others[0]) changes.push(...sized(others[0], grown(others[0], -surplus)));
  if (favoured && sizeOf(favoured) > goal)
    changes.push(...sized(favoured, shrunk(favoured, sizeOf(favoured) - goal)));
  for (const set of others.toReversed()) {
    if (surplus <= 0) break;
    // A stable pod that is still starting is needed as long as the new ones are not available.
    const isStable =
      set === others[0] && !isNewest(deployment, set) && (!favoured || isNewest(deployment, favoured));
    const unneeded = sizeOf(set) - availableOf(set) + spare;
    const size = shrunk(set, isStable ? Math.min(surplus, Math.max(unneeded, 0)) : surplus);
    // What it cannot give up yet stays owed by it, so that a stable pod never goes in place of a superseded one.
    surplus -= Math.min(surplus, sizeOf(set));
    changes.push(...sized(set, size));
  }
  return changes;
}

/**
 * The same for two ReplicaSets of a Deployment that keeps its `RollingUpdate`. Its controller then holds their sum
 * at `replicas` plus the surge, by resizing the larger. One change is for that controller to complete. Two need it
 * out of the way, since it would undo the first.
 */
export function shiftReplicas({ deployment, limits, favoured, goal, others }: Move): Change[] {
  const replicas = deployment.spec.replicas ?? 1;
  const [stable] = others;
  if (!stable || sizeOf(stable) === 0 || goal === 0) return [];
  const annotations = scaledFor(replicas, limits.surge);
  if (!favoured || sizeOf(favoured) === 0) {
    const first = Math.min(goal, Math.max(limits.surge, 1));
    const grown = favoured
      ? resize(favoured, first, annotations)
      : [newReplicaSet(deployment, others, first, annotations)];
    // With no surge, the controller takes a pod from the larger, which is a tie at one replica.
    return replicas + limits.surge === 1 ? [...grown, ...resize(stable, 0, annotations)] : grown;
  }

  const total = replicas + limits.surge;
  const needed = replicas - limits.unavailable - availableOf(favoured);
  const size = Math.min(goal, total - Math.min(needed, availableOf(stable)));
  if (size <= sizeOf(favoured)) return [];
  const shrunk = resize(stable, total - size, annotations);
  // Between two of one size, the controller favours the one that was made later.
  const isFavouredLarger = (sizeOf(favoured) - (total - size) || byAge(favoured, stable)) > 0;
  return isFavouredLarger ? shrunk : [...shrunk, ...resize(favoured, size, annotations)];
}

/**
 * For a paused Deployment that gets its `RollingUpdate` back with pods of several revisions. Its controller would
 * give the surge to the largest ReplicaSet, and empty the others if that made the newest full.
 */
export function giveSurgeTo(
  stable: ReplicaSet,
  others: ReplicaSet[],
  replicas: number,
  surge: number,
): Change[] {
  const size = Math.max(replicas + surge - sum(others, sizeOf), 1);
  return [
    ...resize(stable, size, scaledFor(replicas, surge)),
    // A controller that has not yet seen that write then loses the race for these too.
    ...others.flatMap((set) => annotate(replicaSets, set, { [DESIRED_REPLICAS]: undefined })),
  ];
}

/**
 * Finishes the `Recreate` of a Deployment that already has new pods. Its controller would wait for the old
 * ones to go and never notice that they had, since a pod's deletion wakes it only if no pod at all is left.
 */
export function replaceAtOnce(replicas: number, newSet: ReplicaSet, oldSets: ReplicaSet[]): Change[] {
  return [...resize(newSet, replicas, scaledFor(replicas, 0)), ...oldSets.flatMap((set) => resize(set, 0))];
}

/** The annotations by which the built-in controller tells whether a Deployment was scaled since. */
function scaledFor(replicas: number, surge: number): Record<string, string> {
  return { [DESIRED_REPLICAS]: String(replicas), [MAX_REPLICAS]: String(replicas + surge) };
}

function isNewest(deployment: Deployment, set: ReplicaSet): boolean {
  return templateHash(set.spec.template) === templateHash(deployment.spec.template);
}

function availableOf({ spec, status }: ReplicaSet): number {
  const serving =
    spec.minReadySeconds === NEVER_AVAILABLE_SECONDS ? status?.readyReplicas : status?.availableReplicas;
  return Math.min(serving ?? 0, spec.replicas ?? 0);
}

/** The built-in controller matches ReplicaSets by template, so it adopts this one when it resumes. */
function newReplicaSet(
  deployment: Deployment,
  existing: ReplicaSet[],
  replicas: number,
  annotations: Record<string, string>,
): Change {
  const { template } = deployment.spec;
  const revision = Math.max(0, ...existing.map(revisionOf)) + 1;
  return creation(deployment, { template, hash: templateHash(template), revision, replicas, annotations });
}

interface Blueprint {
  template: PodTemplate;
  /** Tells its pods from those of the Deployment's other ReplicaSets. */
  hash: string;
  revision: number;
  replicas: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export function creation(
  { metadata: { namespace, name, uid }, spec }: Deployment,
  blueprint: Blueprint,
): Change {
  const { template, hash, revision, replicas, annotations } = blueprint;
  const labels = { ...template.metadata?.labels, [TEMPLATE_HASH]: hash };
  const manifest = {
    metadata: {
      namespace,
      name: `${name.slice(0, 240)}-${hash}`,
      labels: { ...labels, ...blueprint.labels },
      annotations: { ...annotations, [REVISION]: String(revision) },
      ownerReferences: [ownedBy(deployments, { name, uid })],
    },
    spec: {
      replicas,
      minReadySeconds: spec.minReadySeconds,
      selector: { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [TEMPLATE_HASH]: hash } },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
  };
  return { do: 'create', resource: replicaSets, manifest };
}

export function sum<T>(items: T[], count: (item: T) => number): number {
  return items.reduce((total, item) => total + count(item), 0);
}
