import {
  Annotation as ReleaseAnnotation,
  type BatchRelease,
  batchReleases,
  Label as ReleaseLabel,
  RELEASE_FINALIZER,
} from '../../api/batch-release/wire.js';
import { deployments } from '../../api/core/apps.js';
import { relabel } from '../../api/core/change.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import { POLICY_LABEL, releasePolicies } from '../../api/release-policy/wire.js';
import type { WorkloadType } from '../../api/workloads.js';
import { asksToAbort, asksToRetry } from '../../domain/batch-release/controls.js';
import { isOwnedByRollout } from '../../domain/batch-release/plan.js';
import { readState } from '../../domain/batch-release/status.js';
import { owningPolicyOf } from '../../domain/release-policy/lifecycle.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import { clearing } from '../../domain/workloads/clearing.js';
import { markRejected, type Workload } from '../../domain/workloads/workload.js';
import { applyChanges } from '../../kube/changes.js';
import type { KubeClient } from '../../kube/client.js';
import { retryOnConflict } from '../../kube/errors.js';
import type { Session } from '../session.js';
import { hasHold, heldBack, loadTarget, openReleasesOf, typeOf } from '../workloads.js';
import { converge, dropping, type Rescue, type Step } from './step.js';
import { trafficSteps } from './traffic.js';

export const releaseRescue: Rescue = {
  steps: workloadSteps,
  async describe(kube, resource, object) {
    const hold = await remarkOnHold(kube, resource, object);
    return hold && `is under no release or policy. ${hold}`;
  },
};

async function workloadSteps(session: Session, resource: ApiResource, object: KubeObject): Promise<Step[]> {
  const { kube } = session;
  const { name } = object.metadata;
  const type = typeOf(resource);
  const open = await openReleasesOf(session, resource, name);
  if (open.some(isOwnedByRollout))
    throw new Error(`${resource.kind} ${name} is released by a Rollout, whose marks are not ours`);
  const owningPolicy = owningPolicyOf(object);
  const policy = owningPolicy === undefined ? undefined : await session.find(releasePolicies, owningPolicy);
  const steps = open.map((release) => dropping(kube, batchReleases, release, RELEASE_FINALIZER));
  if (policy) steps.unshift(dropping(kube, releasePolicies, policy, POLICY_LABEL));
  // Only these objects may know of it, and they are about to go.
  const rejected =
    open.map(rejectedBy).find(Boolean) ?? (open.length === 0 ? policy?.status?.rejectedRevision : undefined);
  if (rejected !== undefined && object.metadata.annotations?.[ReleaseAnnotation.rejected] !== rejected)
    steps.unshift({
      description: `note on it that revision ${rejected} was rejected`,
      take: () =>
        converge(kube, resource, object.metadata, (latest) => markRejected(resource, latest, rejected)),
    });
  if (owningPolicy !== undefined)
    steps.push({
      description: `take off the label ${POLICY_LABEL}`,
      take: () =>
        converge(kube, resource, object.metadata, (latest) =>
          relabel(resource, latest, { [POLICY_LABEL]: undefined }),
        ),
    });

  const { restoring, deleting } = await trafficSteps(session, object, open);
  steps.push(...restoring);
  const all = resource === deployments ? await session.list(deployments) : [];
  for (const canary of all.filter(
    (each) => each.metadata.labels?.[ReleaseLabel.canaryOf] === name && claimantOf(each),
  ))
    steps.push({
      description: `delete the canary Deployment ${canary.metadata.name}`,
      take: () => clear(kube, type, canary),
    });
  // Before the claim goes, by which a second run would find them.
  steps.push(...deleting);

  // A policy holds its workload with no claim.
  if (!claimantOf(object) && owningPolicy === undefined) return steps;
  const stable =
    open.map((each) => readState(each).record.stable).find(Boolean) ?? policy?.status?.stableRevision;
  const description =
    'take off the claim, and put its own strategy back. It stays held if a version is pending or rejected';
  return [...steps, { description, take: () => handBack(kube, type, object, stable) }];
}

/** An abort counts even if no operator has seen it. */
function rejectedBy(release: BatchRelease): string | undefined {
  const state = readState(release);
  const { abort, abortSeen, revision } = state.record;
  if (abort) return asksToRetry(state, release) ? undefined : (abort.rejected ?? revision);
  return asksToAbort(release) && !abortSeen ? revision : undefined;
}

/** For a workload with no release or policy: why it is still held, and what to do about that. */
async function remarkOnHold(
  kube: KubeClient,
  resource: ApiResource,
  object: KubeObject,
  stable?: string,
): Promise<string | undefined> {
  if (!hasHold(resource, object)) return undefined;
  const workload = await loadTarget(kube, resource, object);
  const why =
    heldBack(workload, stable) === 'pending' ? ', since its pods may not all have its template' : '';
  return `It stays held${why}. ${workload.advice}`;
}

function clear(kube: KubeClient, type: WorkloadType, { metadata }: KubeObject): Promise<undefined> {
  return converge(kube, type.resource, metadata, (latest) => {
    const claimant = claimantOf(latest);
    return claimant ? clearing(kube, type, latest, claimant, kube.now()) : [];
  });
}

/** Resumes it only where that updates no pod. */
async function handBack(
  kube: KubeClient,
  type: WorkloadType,
  object: KubeObject,
  stable: string | undefined,
): Promise<string | undefined> {
  const { resource } = type;
  const { metadata } = object;
  const load = async (): Promise<Workload> => loadTarget(kube, resource, await kube.get(resource, metadata));
  // A stable ReplicaSet that only our finalizer keeps needs its successor before that goes.
  if (stable !== undefined && claimantOf(object))
    await retryOnConflict(async () =>
      applyChanges(kube, (await (await load()).keepStable?.(stable, false)) ?? []),
    );
  // Judged now, since our own writes unsettle it.
  const before = await load();
  const template = heldBack(before, stable);
  await clear(kube, type, object);

  // One that is open and unclaimed is rolling out a version that has passed its batches.
  const staysHeld =
    template === 'rejected' ||
    (template !== undefined && (hasHold(resource, before.object) || !!claimantOf(before.object)));
  await converge(kube, resource, metadata, async (latest) => {
    const workload = await loadTarget(kube, resource, latest);
    // A partition that is half open would give the template to the pods that scaling adds.
    return staysHeld ? workload.pause() : workload.promote();
  });
  return remarkOnHold(kube, resource, await kube.get(resource, metadata), stable);
}
