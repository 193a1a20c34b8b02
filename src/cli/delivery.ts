import { type BatchRelease, batchReleases } from '../api/batch-release/wire.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { releasePolicies, type ReleasePolicy } from '../api/release-policy/wire.js';
import { WORKLOADS } from '../api/workloads.js';
import { isCondition } from '../domain/batch-release/condition.js';
import { isCompleted } from '../domain/batch-release/lifecycle.js';
import { workloadRefOf } from '../domain/batch-release/target.js';
import { owningPolicyOf } from '../domain/release-policy/lifecycle.js';
import { claimantOf } from '../domain/workloads/claim.js';
import { workloadTypeOf } from '../domain/workloads/workload-ref.js';
import type { Workload } from '../domain/workloads/workload.js';
import type { KubeClient } from '../kube/client.js';
import { ignoring } from '../kube/errors.js';
import { findRequest, isTarget, type Reference, resourcesNamed, TARGETS } from './references.js';
import type { Session } from './session.js';
import { workloadOf } from './views/release-verbs.js';
import { loadTarget } from './workloads.js';

/** A workload, with what releases its templates. */
export interface Delivery {
  workload: Workload;
  policy?: ReleasePolicy;
  /** The open one. */
  release?: BatchRelease;
}

export function namesWorkload(reference: Reference): boolean {
  return (
    isTarget(reference) && resourcesNamed(reference.kind, TARGETS).some((each) => WORKLOADS.includes(each))
  );
}

/** Of the workload that is named, or that the policy or the release which is named is for. */
export async function findDelivery(
  session: Session,
  reference: Reference,
): Promise<(Delivery & { named: KubeObject }) | undefined> {
  if (namesWorkload(reference)) {
    const [resource, named] = await session.get(resourcesNamed(reference.kind, WORKLOADS), reference.name);
    return { ...(await readDelivery(session.kube, resource, named)), named };
  }
  if (isTarget(reference)) return undefined;
  const [{ kind }, named] = await findRequest(session, reference);
  if (kind.resource !== releasePolicies && kind.resource !== batchReleases) return undefined;
  const ref = workloadRefOf(named);
  const type = ref && workloadTypeOf(ref);
  if (!ref || !type || isCondition(type)) return undefined;
  const [resource, object] = await session.get([type.resource], ref.name);
  return { ...(await readDelivery(session.kube, resource, object)), named };
}

export async function readDelivery(
  kube: KubeClient,
  resource: ApiResource,
  object: KubeObject,
): Promise<Delivery> {
  const find = async <T extends KubeObject>(of: ApiResource<T>, name?: string): Promise<T | undefined> =>
    name === undefined
      ? undefined
      : ignoring(kube.find(of, { namespace: object.metadata.namespace, name }), 'ResourceAbsent');
  const policy = await find(releasePolicies, owningPolicyOf(object));
  const found = await find(batchReleases, claimantOf(object)?.name ?? policy?.status?.activeRelease);
  const release = found && !isCompleted(found) ? found : undefined;
  // Only its release knows of a canary.
  const workload =
    (release && (await workloadOf(release, kube, object))) ?? (await loadTarget(kube, resource, object));
  return { workload, policy, release };
}

/** "deployment/shop" */
export function referenceTo({ resource, object }: Pick<Workload, 'resource' | 'object'>): string {
  const isOwn = resource.apiVersion === 'apps/v1' || resource.kind === 'CloneSet';
  return `${resource.kind.toLowerCase()}${isOwn ? '' : '.apps.kruise.io'}/${object.metadata.name}`;
}
