import { claimantOf } from '../../domain/workloads/claim.js';
import { isManaged } from '../../domain/batch-release/plan.js';
import type { Look } from './look.js';

// What keeps a held workload's own controller from leaving it without stable pods, or handing out the new revision.

/** Before any other work. Resolves to whether it has changed something. */
export async function keepStable(look: Look): Promise<boolean> {
  const { record, phase } = look.state;
  const { workload } = look.facts;
  if (!workload?.keepStable || !isOursToKeep(look) || phase === 'Finalizing') return false;
  // While it waits for a new revision, the stable one is the one that it has.
  const stable =
    record.stable ?? workload.formerRevision ?? (workload.isUpToDate ? workload.revision : undefined);
  const allowed = record.abort ? 0 : (record.allowed?.updated ?? workload.committed);
  return stable !== undefined && look.apply(await workload.keepStable(stable, allowed < workload.replicas));
}

/** Once the hold is in place. Resolves to whether it has changed something. */
export async function trimExcess(look: Look): Promise<boolean> {
  const { stable, granted, rollsBack, abort, revision } = look.state.record;
  const { workload } = look.facts;
  if (!workload?.isSettled || !isOursToKeep(look) || rollsBack || abort) return false;
  const isCounted = granted !== undefined && (revision ?? workload.revision) === workload.revision;
  return stable !== undefined && isCounted && look.apply(workload.trim?.(stable, granted) ?? []);
}

function isOursToKeep({ release, facts: { workload } }: Look): boolean {
  return (
    !isManaged(release) && workload !== undefined && claimantOf(workload.object)?.uid === release.metadata.uid
  );
}
