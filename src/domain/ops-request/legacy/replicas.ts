import { z } from 'zod';
import { parseJson } from '../../../api/core/annotations.js';
import { canonicalJson, mark } from '../../../api/core/change.js';
import type { KubeObject } from '../../../api/core/meta.js';
import type { LastConfiguration } from '../../../api/ops-request/wire.js';
import { replicasOf } from '../instances.js';
import { horizontalScaling as currentScaling } from '../operations/horizontal-scaling.js';
import {
  basicsOf,
  firstRefusal,
  namesOf,
  type Operation,
  type Snapshot,
  snapshotOf,
  UP,
} from '../operations/operation.js';
import { start as currentStart, stop as currentStop } from '../operations/stop-start.js';
import { type Scene, type Target, targetsOf } from '../scene.js';
import { refused } from '../status.js';
import { ofMembership } from './tracking.js';

// The three types that set `replicas`. A legacy Cluster is stopped by having none.

const COUNTS = 'kubeblocks.io/snapshot-for-start';
const MAX_REPLICAS = 16384;
const countsSchema = z.record(z.string(), z.int().min(0).max(MAX_REPLICAS));

export const horizontalScaling: Operation = {
  ...basicsOf(currentScaling),

  check: (scene) =>
    firstRefusal('spec.horizontalScaling', scene.orders.horizontalScaling, ({ replicas = -1 }, path) =>
      replicas >= 0 && replicas <= MAX_REPLICAS
        ? undefined
        : refused(`${path}.replicas must be from 0 to ${MAX_REPLICAS}`),
    ),

  snapshot: (scene) =>
    snapshotReplicas(scene, scaled(scene), (target) => wanted(scene, target) < had(scene, target)),
  snapshotToUndo: (scene) => snapshotReplicas(scene, scaled(scene), () => true),
  write: (scene) => ({ changes: setReplicas(scene, wanted) }),
  undo: (scene) => setReplicas(scene, had),

  track: (scene) =>
    ofMembership(scene, scaled(scene), (target) =>
      scene.isCancelling
        ? [wanted(scene, target), had(scene, target)]
        : [had(scene, target), wanted(scene, target)],
    ),
};

export const stop: Operation = {
  ...basicsOf(currentStop),
  clusterPhases: UP,
  snapshot: (scene) => snapshotReplicas(scene, all(scene), () => true),

  write: (scene) => ({
    changes: scene.editCluster((_, cluster) => {
      // A count that is already kept stands, unless someone has scaled that component up by hand since.
      const kept = countsOn(cluster);
      const counts = { ...kept };
      for (const { name, spec } of targetsOf(cluster)) {
        if (replicasOf(spec) > 0 || !(name in counts)) counts[name] = replicasOf(spec);
        spec.replicas = 0;
      }
      if (canonicalJson(counts) !== canonicalJson(kept))
        mark(cluster, 'annotations', { [COUNTS]: canonicalJson(counts) });
    }),
  }),

  track: (scene) => ofMembership(scene, all(scene), (target) => [had(scene, target), 0]),
};

export const start: Operation = {
  ...basicsOf(currentStart),
  clusterPhases: ['Stopped'],

  checkAtTurn: ({ cluster, clusterName }) =>
    countsOn(cluster)
      ? undefined
      : refused(
          `spec.clusterRef: Cluster ${clusterName} has no replica counts in its annotation ${COUNTS} to start from`,
        ),

  annotations: ({ cluster }) => ({ [COUNTS]: cluster.metadata.annotations?.[COUNTS] }),
  snapshot: (scene) => snapshotReplicas(scene, all(scene), () => false),

  write: (scene) => ({
    changes: scene.editCluster((_, cluster) => {
      const counts = countsOn(scene.request) ?? countsOn(cluster);
      for (const { name, spec } of targetsOf(cluster))
        if (spec.replicas === 0) spec.replicas = counts?.[name] ?? 0;
      mark(cluster, 'annotations', { [COUNTS]: undefined });
    }),
  }),

  track: (scene) =>
    ofMembership(scene, all(scene), (target) => [had(scene, target), replicasOf(target.spec)]),
};

function countsOn({ metadata }: KubeObject): Record<string, number> | undefined {
  return countsSchema.safeParse(parseJson(metadata.annotations?.[COUNTS])).data;
}

function all({ cluster }: Scene): string[] {
  return targetsOf(cluster).map(({ name }) => name);
}

function scaled({ orders }: Scene): string[] {
  return namesOf(orders.horizontalScaling);
}

function had(scene: Scene, { name, spec }: Target): number {
  return replicasOf(scene.last(name) ?? spec);
}

function wanted({ orders }: Scene, { name }: Target): number {
  return orders.horizontalScaling?.find(({ componentName }) => componentName === name)?.replicas ?? 0;
}

function setReplicas(
  scene: Scene,
  countOf: (scene: Scene, target: Target) => number,
): ReturnType<Scene['editCluster']> {
  return scene.editCluster((target) => {
    for (const each of scaled(scene).map(target)) each.spec.replicas = countOf(scene, each);
  });
}

async function snapshotReplicas(
  scene: Scene,
  names: string[],
  losesPods: (target: Target) => boolean,
): Promise<Snapshot> {
  const entries = names.map(async (name): Promise<[string, LastConfiguration]> => {
    const target = scene.target(name);
    const pods = losesPods(target)
      ? (await scene.pods(target)).map(({ metadata }) => metadata.name)
      : undefined;
    return [name, { replicas: had(scene, target), targetResources: pods && { pods } }];
  });
  return snapshotOf(await Promise.all(entries));
}
