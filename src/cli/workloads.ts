import { type BatchRelease, batchReleases } from '../api/batch-release/wire.js';
import { deployments } from '../api/core/apps.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { WATCHED_TYPES, type WorkloadType } from '../api/workloads.js';
import { isOpenOn } from '../domain/batch-release/lifecycle.js';
import { valueAt } from '../domain/core/writers.js';
import { claimantOf } from '../domain/workloads/claim.js';
import { loadAsMarked } from '../domain/workloads/clearing.js';
import type { Workload } from '../domain/workloads/workload.js';
import type { KubeClient } from '../kube/client.js';
import type { Session } from './session.js';

export function typeOf(resource: ApiResource): WorkloadType {
  const [type] = WATCHED_TYPES.filter((each) => each.resource === resource) as [WorkloadType];
  return type;
}

/** A workload that a command names, with or without a release. */
export function loadTarget(kube: KubeClient, resource: ApiResource, object: KubeObject): Promise<Workload> {
  const claimant = claimantOf(object) ?? object.metadata;
  return loadAsMarked(typeOf(resource), object, { reader: kube, claimant, now: kube.now() });
}

/** Whether its controller is kept from some pods at least, as by a partition that is half open. */
export function hasHold(resource: ApiResource, object: KubeObject): boolean {
  const hold = valueAt(object, typeOf(resource).holdField);
  return hold === true || hold === 'OnDelete' || Number.parseInt(String(hold), 10) > 0;
}

/** What lifting the hold would give to pods, now or when it is scaled up. `stable` is for one that has no pods. */
export function heldBack(workload: Workload, stable?: string): 'rejected' | 'pending' | undefined {
  const { resource, replicas, revision } = workload;
  if (workload.isRejected) return 'rejected';
  // A Deployment's revision does not come from its status.
  if (workload.formerRevision !== undefined || (!workload.hasCurrentStatus && resource !== deployments))
    return 'pending';
  const isUntried = stable === undefined ? !workload.isUpToDate : revision !== stable;
  return replicas === 0 && isUntried ? 'pending' : undefined;
}

export async function openReleasesOf(
  session: Session,
  resource: ApiResource,
  name: string,
): Promise<BatchRelease[]> {
  return (await session.list(batchReleases)).filter((release) => isOpenOn(release, resource, name));
}
