import { OUTCOMES_KEPT } from '../../api/release-policy/schema.js';
import type { Status } from '../../api/release-policy/wire.js';

// What a policy remembers of the revisions that it has had.

export type Entry = NonNullable<Status['history']>[number];

/** Those that were stable before this one and were not taken back, newest first. */
export function previousOf({ previousRevisions, history = [], stableRevision }: Status): string[] {
  // A status that has no such list yet tells of them in its history.
  const promoted = history.filter(({ outcome }) => outcome === 'Promoted').map(({ revision }) => revision);
  return [...new Set(previousRevisions ?? promoted)].filter((revision) => revision !== stableRevision);
}

export function advanceTo(status: Status, revision: string): void {
  const former = status.stableRevision;
  if (former === revision) return;
  // One that has only reached every pod has not had its last soak or approval.
  const isUnproved = status.history?.find((entry) => entry.revision === former)?.outcome === 'Superseded';
  if (former !== undefined && !isUnproved)
    status.previousRevisions = [former, ...previousOf(status)]
      .filter((each) => each !== revision)
      .slice(0, OUTCOMES_KEPT);
  status.stableRevision = revision;
}

/** The revisions that it goes back past are no longer ones to return to. */
export function returnTo(status: Status, revision: string): void {
  const previous = previousOf(status);
  status.previousRevisions = previous.slice(previous.indexOf(revision) + 1);
  status.stableRevision = revision;
}

export function isUndone({ undoneRevisions }: Status, revision: string | undefined): boolean {
  return undoneRevisions?.some((each) => each === revision) ?? false;
}

/** For a revision that is tried again. */
export function forgive(status: Status, revision: string | undefined): void {
  status.undoneRevisions &&= status.undoneRevisions.filter((each) => each !== revision);
}

/** Whether the last that is known of this revision is its rejection. */
export function wasRejected(status: Status, revision: string | undefined): boolean {
  const last = status.history?.find((entry) => entry.revision === revision);
  return last?.outcome === 'Rejected' || isUndone(status, revision);
}

/** It takes the place of an entry for the same release. */
export function enter(status: Status, entry: Entry): void {
  const others = (status.history ?? []).filter(({ release }) => !release || release !== entry.release);
  status.history = [entry, ...others].slice(0, OUTCOMES_KEPT);
}
