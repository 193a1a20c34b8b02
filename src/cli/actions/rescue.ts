import {
  Annotation as ReleaseAnnotation,
  type BatchRelease,
  batchReleases,
  Label as ReleaseLabel,
  RELEASE_FINALIZER,
} from '../../api/batch-release/wire.js';
import {
  containerRecreateRequests,
  DRAIN_FINALIZER,
  STOP_FINALIZER,
} from '../../api/container-recreate/wire.js';
import { deployments } from '../../api/core/apps.js';
import { type Change, edit, mark } from '../../api/core/change.js';
import { type ApiResource, hasFinalizer, type KubeObject, type ObjectRef } from '../../api/core/meta.js';
import { configMaps, type Pod, type PodCondition, pods } from '../../api/core/objects.js';
import { Annotation, OPS_FINALIZER } from '../../api/ops-request/wire.js';
import { POLICY_LABEL, releasePolicies } from '../../api/release-policy/wire.js';
import { workloadRestarts } from '../../api/workload-restart/wire.js';
import type { WorkloadType } from '../../api/workloads.js';
import { asksToAbort, asksToRetry } from '../../domain/batch-release/controls.js';
import { isManaged } from '../../domain/batch-release/plan.js';
import { readState } from '../../domain/batch-release/status.js';
import { containerRecreate, isUnderWay as isRestarting } from '../../domain/container-recreate/lifecycle.js';
import {
  holdingRequests,
  initialised,
  needsInitialising,
  released,
} from '../../domain/container-recreate/readiness-gate.js';
import { CURRENT, LEGACY } from '../../domain/ops-request/dialect.js';
import {
  clusterNameOf,
  frozenSpecOf,
  isFinal,
  isUnderWay,
  isUnsettled,
} from '../../domain/ops-request/lifecycle.js';
import { owningPolicyOf } from '../../domain/release-policy/lifecycle.js';
import { isUnderWay as isRestartUnderWay } from '../../domain/workload-restart/lifecycle.js';
import { labelsOf } from '../../domain/workload-restart/requests.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import { clearing } from '../../domain/workloads/clearing.js';
import { refersTo } from '../../domain/workloads/workload-ref.js';
import { markRejected, type Workload } from '../../domain/workloads/workload.js';
import { applyChanges } from '../../kube/changes.js';
import type { KubeClient } from '../../kube/client.js';
import { retryOnConflict } from '../../kube/errors.js';
import { removeFinalizer } from '../../kube/finalizers.js';
import { openReleasesOf } from '../references.js';
import type { Session } from '../session.js';
import { hasHold, heldBack, loadTarget, typeOf } from '../workloads.js';

// Open requests go first, or an operator that comes back would put their marks on again.

export interface Step {
  description: string;
  /** May resolve to something that the user should know. */
  take: () => Promise<string | undefined>;
}

export type Rescue = (session: Session, resource: ApiResource, object: KubeObject) => Promise<Step[]>;

export const workloadRescue: Rescue = async (session, resource, object) => {
  const { kube } = session;
  const { name } = object.metadata;
  const type = typeOf(resource);
  const open = await openReleasesOf(session, resource, name);
  if (open.some(isManaged))
    throw new Error(`${resource.kind} ${name} is released by a Rollout, whose marks are not ours`);
  const owningPolicy = owningPolicyOf(object);
  const policy = owningPolicy === undefined ? undefined : await session.find(releasePolicies, owningPolicy);
  const steps = open.map((release) => dropping(kube, batchReleases, release, RELEASE_FINALIZER));
  steps.push(...(await restartRescue(session, resource, name)));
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
          edit(resource, latest, (copy) => mark(copy, 'labels', { [POLICY_LABEL]: undefined })),
        ),
    });

  const all = resource === deployments ? await session.list(deployments) : [];
  for (const canary of all.filter(
    (each) => each.metadata.labels?.[ReleaseLabel.canaryOf] === name && claimantOf(each),
  ))
    steps.push({
      description: `delete the canary Deployment ${canary.metadata.name}`,
      take: () => clear(kube, type, canary),
    });

  // A policy holds its workload with no claim.
  if (!claimantOf(object) && owningPolicy === undefined) return steps;
  const stable =
    open.map((each) => readState(each).record.stable).find(Boolean) ?? policy?.status?.stableRevision;
  const description =
    'take off the claim, and put its own strategy back. It stays held if a version is pending or rejected';
  return [...steps, { description, take: () => handBack(kube, type, object, stable) }];
};

/** An abort counts even if no operator has seen it. */
function rejectedBy(release: BatchRelease): string | undefined {
  const state = readState(release);
  const { abort, abortSeen, revision } = state.record;
  if (abort) return asksToRetry(state, release) ? undefined : (abort.rejected ?? revision);
  return asksToAbort(release) && !abortSeen ? revision : undefined;
}

/** For a workload with no release or policy: why it is still held, and what to do about that. */
export async function remarkOnHold(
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

async function restartRescue(session: Session, resource: ApiResource, name: string): Promise<Step[]> {
  const { kube, namespace } = session;
  const open = (await session.listIfAllowed(workloadRestarts)).filter(
    (restart) => isRestartUnderWay(restart) && refersTo(restart.spec.workloadRef, resource, name),
  );
  const steps: Step[] = [];
  for (const restart of open) {
    steps.push(dropping(kube, workloadRestarts, restart));
    const requests = await kube.list(containerRecreateRequests, { namespace, labels: labelsOf(restart) });
    for (const { spec } of requests.filter((request) => containerRecreate.hasWork(request))) {
      const pod = await session.find(pods, spec?.podName ?? '');
      if (pod) steps.push(...(await podRescue(session, pods, pod)));
    }
  }
  return steps;
}

export const podRescue: Rescue = async (session, _, object) => {
  const { kube, namespace } = session;
  const pod = object as Pod;
  const finalizers = [DRAIN_FINALIZER, STOP_FINALIZER];
  const requests = (await session.list(containerRecreateRequests)).filter(
    (request) =>
      request.spec?.podName === pod.metadata.name &&
      (isRestarting(request) || finalizers.some((each) => hasFinalizer(request, each))),
  );
  const setting = (description: string, conditionsOf: (latest: Pod) => PodCondition[] | undefined): Step => ({
    description,
    take: () =>
      retryOnConflict(async () => {
        const latest = await kube.find(pods, pod.metadata);
        const conditions = latest && conditionsOf(latest);
        if (conditions) await kube.patch(pods, latest, { status: { conditions } }, 'status');
        return undefined;
      }),
  });
  return [
    ...requests.map((request) => dropping(kube, containerRecreateRequests, request, ...finalizers)),
    ...holdingRequests(pod).map((name) =>
      setting(`end the drain of request ${name}`, (latest) =>
        released(latest, { namespace, name }, kube.now()),
      ),
    ),
    ...(needsInitialising(pod)
      ? [setting('open its readiness gate', (latest) => initialised(latest, kube.now()))]
      : []),
  ];
};

export const clusterRescue: Rescue = async (session, resource, cluster) => {
  const { kube } = session;
  const { requests } = resource === CURRENT.clusters ? CURRENT : LEGACY;
  const own = (await session.list(requests)).filter(
    (request) => clusterNameOf(request) === cluster.metadata.name,
  );
  const swapping = own.find(
    (request) => isUnderWay(request) && frozenSpecOf(request).rebuildFrom?.some(({ inPlace }) => inPlace),
  );
  if (swapping)
    throw new Error(
      `ops/${swapping.metadata.name} may be in the middle of swapping volumes, which only the operator can finish safely`,
    );

  const annotating = (
    description: string,
    kind: ApiResource,
    ref: ObjectRef,
    annotations: Record<string, string | undefined>,
  ): Step => ({
    description,
    take: () =>
      converge(kube, kind, ref, (latest) =>
        edit(kind, latest, (copy) => mark(copy, 'annotations', annotations)),
      ),
  });
  const steps: Step[] = [];
  for (const request of own.filter(
    (each) => each.status?.startTimestamp && (!isFinal(each) || isUnsettled(each)),
  )) {
    const haSwitch = await session.find(
      configMaps,
      request.metadata.annotations?.[Annotation.disableHa]?.trim() ?? '',
    );
    if (haSwitch?.metadata.annotations?.enable === 'false')
      steps.push(
        annotating(`turn HA on again in ConfigMap ${haSwitch.metadata.name}`, configMaps, haSwitch.metadata, {
          enable: 'true',
        }),
      );
  }
  for (const request of own.filter((each) => !isFinal(each))) {
    const step = dropping(kube, requests, request, OPS_FINALIZER);
    steps.push({
      ...step,
      description: `${step.description}${isUnderWay(request) ? '. What it has written stands' : ''}`,
    });
  }
  if (cluster.metadata.annotations?.[Annotation.queue] !== undefined)
    steps.push(annotating('empty its queue', resource, cluster.metadata, { [Annotation.queue]: undefined }));
  return steps;
};

function dropping(
  kube: KubeClient,
  resource: ApiResource,
  { metadata }: KubeObject,
  ...finalizers: string[]
): Step {
  const take = async (): Promise<undefined> => {
    await kube.delete(resource, metadata);
    for (const finalizer of finalizers) {
      await retryOnConflict(async () => {
        const latest = await kube.find(resource, metadata);
        if (latest) await removeFinalizer(kube, resource, latest, finalizer);
      });
    }
  };
  return { description: `delete ${resource.kind} ${metadata.name}`, take };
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

/** Reads and writes until there is nothing left to write. */
function converge(
  kube: KubeClient,
  resource: ApiResource,
  ref: ObjectRef,
  changesOf: (latest: KubeObject) => Change[] | Promise<Change[]>,
): Promise<undefined> {
  return retryOnConflict(async () => {
    let latest = await kube.find(resource, ref);
    while (latest && (await applyChanges(kube, await changesOf(latest))))
      latest = await kube.find(resource, ref);
    return undefined;
  });
}
