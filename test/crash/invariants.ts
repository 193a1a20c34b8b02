import assert from 'node:assert/strict';
import { batchReleases } from '../../src/api/batch-release/wire.js';
import { type ApiResource, isDeleting, type KubeObject } from '../../src/api/core/meta.js';
import { type Pod, pods } from '../../src/api/core/objects.js';
import type { RequestKind } from '../../src/api/request.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import { KINDS } from '../../src/operator/kinds.js';
import { RIVAL_LABEL } from './faults.js';
import type { Story } from './journal.js';

/** The keys of a claim, a hold's record, a queue, a drain and a canary's finalizer. The others record who made what, and what was rejected. */
const MARK =
  /control-info|-strategy$|advanced-control|^sandglass\.dev\/(?!request-uid|stale-pod|rejected-revision)|kubeblocks\.io\/ops-request$|unready-acquired|batch-release/;

export function kindOf({ kind, apiVersion }: ApiResource): RequestKind | undefined {
  return KINDS.map(({ routes }) => routes.kind).find(
    ({ resource }) => resource.kind === kind && resource.apiVersion === apiVersion,
  );
}

export function assertFinalStatusStands({ lives }: Story): void {
  for (const { resource, versions } of lives.values()) {
    const kind = kindOf(resource);
    if (!kind || kind.isLongLived) continue;
    const summaries = versions.map((version) => kind.summarise(version));
    // An aborted release is open still, to a retry or a rollback.
    const first = summaries.findIndex(
      ({ outcome, phase }) => outcome && !(resource === batchReleases && phase === 'Aborted'),
    );
    if (first < 0) continue;
    const endings = new Set(
      summaries.slice(first).map(({ phase, outcome }) => `${phase} ${String(outcome)}`),
    );
    assert.equal(endings.size, 1, `a final status changed: ${[...endings].join(', then ')}`);
  }
}

export function assertOtherWritesStand({ lives }: Story): void {
  for (const { resource, versions, latest } of lives.values()) {
    const isMarked = ({ metadata }: KubeObject) => metadata.labels?.[RIVAL_LABEL] !== undefined;
    assert.ok(
      isMarked(latest) || !versions.some(isMarked),
      `another's write to a ${resource.kind} was undone`,
    );
  }
}

/** Over every pod event after the given version. */
export function fewestReady(story: Story, since: number): number {
  const versionOf = ({ metadata }: Pod) => Number(metadata.resourceVersion);
  const events = story.of(pods).flatMap(({ versions }) => versions);
  const ready = new Map<string, boolean>();
  let fewest = Infinity;
  for (const pod of events.sort((a, b) => versionOf(a) - versionOf(b))) {
    // By name, since a pod that is deleted at once has no last version.
    ready.set(pod.metadata.name, isPodReady(pod) && !isDeleting(pod));
    if (versionOf(pod) > since) fewest = Math.min(fewest, [...ready.values()].filter(Boolean).length);
  }
  return fewest;
}

export function assertNothingIsLeft({ lives }: Story): void {
  for (const {
    resource,
    latest: { metadata },
    isGone,
  } of lives.values()) {
    const isOrphan = metadata.ownerReferences?.every(({ uid }) => lives.get(uid)?.isGone);
    assert.ok(isGone || !isOrphan, `${resource.kind} ${metadata.name} has outlived its owner`);
  }
  const left = [...lives.values()]
    .filter(({ isGone, resource }) => !isGone && !kindOf(resource))
    .flatMap(({ resource, latest: { metadata } }) => {
      const keys = [
        ...Object.keys({ ...metadata.labels, ...metadata.annotations }),
        ...(metadata.finalizers ?? []),
      ];
      return keys.filter((key) => MARK.test(key)).map((key) => `${key} on ${resource.kind} ${metadata.name}`);
    });
  assert.ok(left.length === 0, `left behind: ${left.join(', ')}`);
}
