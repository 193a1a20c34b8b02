import type { KubeClient } from '../kube/client.js';
import { claimantOf } from '../resources/batch-release/claim.js';
import { loadAsMarked } from '../resources/batch-release/clearing.js';
import { WATCHED_TYPES, type WorkloadType } from '../resources/batch-release/workloads/index.js';
import type { Workload } from '../resources/batch-release/workloads/workload.js';
import type { ApiResource, KubeObject } from '../resources/core/meta.js';

export function typeOf(resource: ApiResource): WorkloadType {
  const [type] = WATCHED_TYPES.filter((each) => each.resource === resource) as [WorkloadType];
  return type;
}

/** A workload that a command names, with or without a release. */
export function loadTarget(kube: KubeClient, resource: ApiResource, object: KubeObject): Promise<Workload> {
  const claimant = claimantOf(object) ?? object.metadata;
  return loadAsMarked(typeOf(resource), object, { reader: kube, claimant, now: kube.now() });
}
