import { canonicalJson, type Change, mark } from '../../../api/core/change.js';
import type { KubeObject } from '../../../api/core/meta.js';
import type { LastConfiguration } from '../../../api/ops-request/wire.js';
import { replicasOf } from '../instances.js';
import { type ObservedState, type Target, targetsOf } from '../observed.js';
import { horizontalScaling as currentScaling } from '../operations/horizontal-scaling.js';
import {
  basicsOf,
  editing,
  firstRefusal,
  namesOf,
  type Operation,
  type Snapshot,
  UP,
} from '../operations/operation.js';
import { start as currentStart, stop as currentStop } from '../operations/stop-start.js';
import { refused } from '../status.js';
import { COUNTS, countsIn, MAX_REPLICAS } from './counts.js';
import { ofMembership } from './tracking.js';

// The three types that set `replicas`. A legacy Cluster is stopped by having none.

export const horizontalScaling: Operation = {
  ...basicsOf(currentScaling),

  check: (observed) =>
    firstRefusal(
      'spec.horizontalScaling',
      observed.frozenSpec.horizontalScaling,
      ({ replicas = -1 }, path) =>
        replicas >= 0 && replicas <= MAX_REPLICAS
          ? undefined
          : refused(`${path}.replicas must be from 0 to ${MAX_REPLICAS}`),
    ),

  snapshot: (observed) =>
    snapshotReplicas(observed, scaled(observed), (each) => wanted(observed, each) < had(observed, each)),
  snapshotToUndo: (observed) => snapshotReplicas(observed, scaled(observed), () => true),
  write: (observed) => ({ changes: setReplicas(observed, wanted) }),
  undo: (observed) => setReplicas(observed, had),

  track: (observed) =>
    ofMembership(observed, scaled(observed), (target) =>
      observed.isCancelling
        ? [wanted(observed, target), had(observed, target)]
        : [had(observed, target), wanted(observed, target)],
    ),
};

export const stop: Operation = {
  ...basicsOf(currentStop),
  clusterPhases: UP,
  snapshot: (observed) => snapshotReplicas(observed, all(observed), () => true),

  write: editing((_observed, _, cluster) => {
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

  track: (observed) => ofMembership(observed, all(observed), (target) => [had(observed, target), 0]),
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
  snapshot: (observed) => snapshotReplicas(observed, all(observed), () => false),

  write: editing((observed, _, cluster) => {
    const counts = countsOn(observed.request) ?? countsOn(cluster);
    for (const { name, spec } of targetsOf(cluster))
      if (spec.replicas === 0) spec.replicas = counts?.[name] ?? 0;
    mark(cluster, 'annotations', { [COUNTS]: undefined });
  }),

  track: (observed) =>
    ofMembership(observed, all(observed), (target) => [had(observed, target), replicasOf(target.spec)]),
};

function countsOn({ metadata }: KubeObject): Record<string, number> | undefined {
  return countsIn(metadata.annotations);
}

function all({ cluster }: ObservedState): string[] {
  return targetsOf(cluster).map(({ name }) => name);
}

function scaled({ frozenSpec }: ObservedState): string[] {
  return namesOf(frozenSpec.horizontalScaling);
}

function had(observed: ObservedState, { name, spec }: Target): number {
  return replicasOf(observed.last(name) ?? spec);
}

function wanted({ frozenSpec }: ObservedState, { name }: Target): number {
  return frozenSpec.horizontalScaling?.find(({ componentName }) => componentName === name)?.replicas ?? 0;
}

function setReplicas(
  observed: ObservedState,
  countOf: (observed: ObservedState, target: Target) => number,
): Change[] {
  return observed.editCluster((target) => {
    for (const each of scaled(observed).map(target)) each.spec.replicas = countOf(observed, each);
  });
}

async function snapshotReplicas(
  observed: ObservedState,
  names: string[],
  losesPods: (target: Target) => boolean,
): Promise<Snapshot> {
  const entries = names.map(async (name): Promise<[string, LastConfiguration]> => {
    const target = observed.target(name);
    const pods = losesPods(target)
      ? (await observed.pods(target)).map(({ metadata }) => metadata.name)
      : undefined;
    return [name, { replicas: had(observed, target), targetResources: pods && { pods } }];
  });
  return { components: Object.fromEntries(await Promise.all(entries)) };
}
