import { type BatchRelease, batchReleases } from '../../api/batch-release/wire.js';
import type { Reader } from '../../api/core/change.js';
import {
  type ApiResource,
  controllerOf,
  type KubeObject,
  type LabelSelector,
  type ObjectName,
} from '../../api/core/meta.js';
import { labelValueOf, NOTHING, without, WORKS_ON } from '../../api/core/works-on.js';
import { POLICY_LABEL, POLICY_UID_LABEL } from '../../api/release-policy/wire.js';
import { findEach, namesOf } from '../core/current.js';
import { claimantOf } from '../workloads/claim.js';
import { isOpenOn } from './lifecycle.js';
import { workloadRefOf } from './target.js';

/** A release has them before it touches its workload. */
export function releaseLabels(release: BatchRelease): Record<string, string> {
  const labels = { [WORKS_ON]: labelValueOf(workloadRefOf(release)?.name ?? '') };
  // A copy of a policy's release, or one that it has left behind, must not pass for its own.
  const policy = release.metadata.labels?.[POLICY_UID_LABEL];
  const isMistaken = policy !== undefined && policy !== controllerOf(release)?.uid;
  return isMistaken ? { ...labels, [POLICY_UID_LABEL]: NOTHING } : labels;
}

interface Sought extends ObjectName {
  resource: ApiResource;
  /** The workload, if it exists. */
  object?: KubeObject;
  /** A policy that finds its own releases. */
  exceptOf?: { name: string; uid: string };
}

/**
 * The open releases of a workload, as they are now. One that is too new for the cache, or has a label that was
 * copied from another, has either claimed the workload, which then names it, or has yet to do anything.
 */
export async function findOpenReleases(reader: Reader, sought: Sought): Promise<BatchRelease[]> {
  const { namespace, name, resource, object, exceptOf } = sought;
  const policy = object?.metadata.labels?.[POLICY_LABEL];
  // Policies' past releases from before the label never get it, so they are told apart by their policy's.
  const anyOf: LabelSelector[] = [without(WORKS_ON, POLICY_LABEL)];
  if (policy !== undefined && policy !== exceptOf?.name)
    anyOf.push({ ...without(WORKS_ON), matchLabels: { [POLICY_LABEL]: policy } });
  anyOf.push({
    matchLabels: { [WORKS_ON]: labelValueOf(name) },
    matchExpressions: exceptOf && [{ key: POLICY_UID_LABEL, operator: 'NotIn', values: [exceptOf.uid] }],
  });
  const isOpen = (release: BatchRelease): boolean => isOpenOn(release, resource, name);
  const cached = await reader.list(batchReleases, { namespace, anyOf, mayBeStale: true });
  const names = [...namesOf(cached.filter(isOpen)), object && claimantOf(object)?.name];
  return (await findEach(reader, batchReleases, namespace, names)).filter(isOpen);
}
