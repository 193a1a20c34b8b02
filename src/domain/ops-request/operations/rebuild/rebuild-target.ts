import { isRecord, parseJson } from '../../../../api/core/annotations.js';
import { annotate, type Change } from '../../../../api/core/change.js';
import { instanceSets } from '../../../../api/ops-request/kubeblocks.js';
import type { FrozenSpec } from '../../../../api/ops-request/wire.js';
import type { ObservedState, Target } from '../../observed.js';
import type { Judgement } from '../../tracking.js';
import type { Move } from '../operation.js';

const NODE_ONCE = 'workloads.kubeblocks.io/node-selector-once';

/** One pod to rebuild. */
export interface RebuildTarget {
  observed: ObservedState;
  name: string;
  targetNodeName?: string;
  /** Among its entry's instances. */
  index: number;
  entry: NonNullable<FrozenSpec['rebuildFrom']>[number];
  path: string;
  target: Target;
}

/** How its rebuild stands, and what is to be written next. */
export interface RebuildStatus extends Judgement {
  move?: Move;
  isMidway?: boolean;
}

export function rebuildTargetsOf(observed: ObservedState): RebuildTarget[] {
  return (observed.frozenSpec.rebuildFrom ?? []).flatMap((entry, position) =>
    entry.instances.map(({ name, targetNodeName }, index) => ({
      observed,
      name,
      targetNodeName,
      index,
      entry,
      path: `spec.rebuildFrom[${position}]`,
      target: observed.target(entry.componentName),
    })),
  );
}

export function doing(summary: string, changes: Change[]): RebuildStatus {
  return { status: 'Processing', message: summary, move: { summary, changes } };
}

/** Tells the InstanceSet on which node to make the next pod of each name. */
export async function placeOnce(
  observed: ObservedState,
  member: string,
  nodes: Record<string, string | undefined>,
): Promise<Change[]> {
  const wanted = Object.entries(nodes).filter(([, node]) => node);
  const workload =
    wanted.length > 0 && (await observed.find(instanceSets, `${observed.clusterName}-${member}`));
  if (!workload) return [];
  const stored = parseJson(workload.metadata.annotations?.[NODE_ONCE]);
  const all = { ...(isRecord(stored) && stored), ...Object.fromEntries(wanted) };
  return annotate(instanceSets, workload, { [NODE_ONCE]: JSON.stringify(all) });
}
