import { type BatchRelease, batchReleases } from '../../api/batch-release/wire.js';
import type { Reader } from '../../api/core/change.js';
import { controllerOf, isDeleting } from '../../api/core/meta.js';
import { DEFAULT_HISTORY_LIMIT } from '../../api/release-policy/schema.js';
import { POLICY_LABEL, type ReleasePolicy } from '../../api/release-policy/wire.js';
import { isCompleted } from '../batch-release/lifecycle.js';
import { findEach, namesOf } from '../core/current.js';
import { numberOf, releaseName } from './release.js';

// A policy's releases are numbered, so it reads by name the few that can still be news.

export function isOwn({ metadata }: ReleasePolicy, release: BatchRelease): boolean {
  return controllerOf(release)?.uid === metadata.uid;
}

/** The active release, any that the status has yet to hear of, and the past ones only if some may have to go. */
export async function readReleases(reader: Reader, policy: ReleasePolicy): Promise<BatchRelease[]> {
  const { metadata, spec, status: { activeRelease, releaseCount = 0, observedGeneration } = {} } = policy;
  const [active, later] = await Promise.all([
    findEach(reader, batchReleases, metadata.namespace, [activeRelease]),
    releasesAfter(reader, policy, releaseCount),
  ]);
  const recent = [...active, ...later.filter((each) => each.metadata.name !== activeRelease)];
  const isOpen = active.some((release) => !isCompleted(release));
  const isAsRecorded =
    observedGeneration === metadata.generation &&
    !isDeleting(policy) &&
    (activeRelease === undefined || isOpen) &&
    !later.some((release) => isOwn(policy, release) && isCompleted(release));
  // Pruning goes from the oldest on, so this one is left if that was cut short.
  const surplus = releaseCount - Number(isOpen) - (spec.historyLimit ?? DEFAULT_HISTORY_LIMIT);
  if (isAsRecorded && !(surplus > 0 && (await findNumbered(reader, policy, surplus)))) return recent;

  const known = new Set([activeRelease, ...namesOf(recent)]);
  const past = (await pastReleases(reader, policy)).filter((each) => !known.has(each.metadata.name));
  const open = namesOf(past.filter((release) => !isCompleted(release)));
  const current = await findEach(reader, batchReleases, metadata.namespace, open);
  return [...past.filter(isCompleted), ...current, ...recent];
}

/** All that have its label. The latest may be missing, or not as they are now. */
export function pastReleases(reader: Reader, { metadata }: ReleasePolicy): Promise<BatchRelease[]> {
  const labels = { [POLICY_LABEL]: metadata.name };
  return reader.list(batchReleases, { namespace: metadata.namespace, labels, mayBeStale: true });
}

/** Whoever's they are, up to the first number that is free. */
export async function releasesAfter(
  reader: Reader,
  policy: ReleasePolicy,
  count: number,
): Promise<BatchRelease[]> {
  const found: BatchRelease[] = [];
  for (;;) {
    const next = await findNumbered(reader, policy, count + found.length + 1);
    if (!next) return found;
    found.push(next);
  }
}

export function byNumber(a: BatchRelease, b: BatchRelease): number {
  return numberOf(a.metadata.name) - numberOf(b.metadata.name);
}

function findNumbered(
  reader: Reader,
  policy: ReleasePolicy,
  number: number,
): Promise<BatchRelease | undefined> {
  return reader.find(batchReleases, {
    namespace: policy.metadata.namespace,
    name: releaseName(policy, number),
  });
}
