import type { Change } from '../../../api/core/change.js';
import { claimantOf } from '../../workloads/claim.js';
import { isOwnedByRollout } from '../plan.js';
import type { Context } from './context.js';

// What keeps a held workload's own controller from leaving it without stable pods, or handing out the new revision.

/** Before any other work. */
export async function keepStable(step: Context): Promise<Change[]> {
  const { record, phase } = step.state;
  const { workload } = step.observed;
  if (!workload?.keepStable || !isOursToKeep(step) || phase === 'Finalizing') return [];
  // While it waits for a new revision, the stable one is the one that it has.
  const stable =
    record.stable ?? workload.formerRevision ?? (workload.isUpToDate ? workload.revision : undefined);
  const allowed = record.abort ? 0 : (record.allowed?.updated ?? workload.committed);
  return stable === undefined ? [] : workload.keepStable(stable, allowed < workload.replicas);
}

/** Once the hold is in place. */
export function trimExcess(step: Context): Change[] {
  const { stable, granted, rollsBack, abort, revision } = step.state.record;
  const { workload } = step.observed;
  if (!workload?.hasCurrentStatus || !isOursToKeep(step) || rollsBack || abort) return [];
  const isCounted = granted !== undefined && (revision ?? workload.revision) === workload.revision;
  return stable !== undefined && isCounted ? (workload.trim?.(stable, granted) ?? []) : [];
}

function isOursToKeep({ observed: { release, workload } }: Context): boolean {
  return (
    !isOwnedByRollout(release) &&
    workload !== undefined &&
    claimantOf(workload.object)?.uid === release.metadata.uid
  );
}
