import {
  Annotation,
  type BatchRelease,
  batchReleases,
  RELEASE_FINALIZER,
  ROLLOUTS_WEBHOOK,
  STABLE_FINALIZER,
} from '../api/batch-release/wire.js';
import { type Deployment, deployments, type ReplicaSet, replicaSets } from '../api/core/apps.js';
import { annotate, type Reader } from '../api/core/change.js';
import { controllerOf, hasFinalizer, isDeleting, type KubeObject } from '../api/core/meta.js';
import { mutatingWebhooks } from '../api/core/objects.js';
import { NOTHING, WORKS_ON } from '../api/core/works-on.js';
import { POLICY_LABEL } from '../api/release-policy/wire.js';
import { WATCHED_TYPES } from '../api/workloads.js';
import { batchRelease, isCompleted } from '../domain/batch-release/lifecycle.js';
import { releaseLabels } from '../domain/batch-release/neighbours.js';
import { defersToRollouts } from '../domain/batch-release/rollouts.js';
import { isDeletedAfterEnd } from '../domain/core/work.js';
import { type Claimant, claimantOf, NO_CLAIM } from '../domain/workloads/claim.js';
import { clearing } from '../domain/workloads/clearing.js';
import { NO_SAVED_STRATEGY } from '../domain/workloads/deployment-strategy.js';
import { unguard } from '../domain/workloads/stable-replica-set.js';
import { applyChanges } from '../kube/changes.js';
import { ignoring } from '../kube/errors.js';
import { removeFinalizer } from '../kube/finalizers.js';
import { Controller, type Janitor, type JanitorContext } from './controller.js';
import { labeller } from './labels.js';
import { trafficJanitor } from './traffic.js';

/** Clears the marks of a release that vanished without finalising. The workload stays held, as after a deletion. */
export const batchReleaseJanitor: Janitor = (context) => {
  const { kube } = context;

  const isAbandoned = async (
    { metadata: { namespace } }: KubeObject,
    claimant: Claimant,
  ): Promise<boolean> => {
    if (await ignoring(kube.find(batchReleases, { namespace, ...claimant }), 'ResourceAbsent')) return false;
    return !(await defersToRollouts(kube, context.settings));
  };

  const controllers = WATCHED_TYPES.map((type) =>
    new Controller(context, {
      resource: type.resource,
      dependsOn: (workload) => {
        const claimant = claimantOf(workload);
        return claimant && [claimant.uid];
      },
      async tidy(found): Promise<void> {
        for (let object: KubeObject | undefined = found; object;) {
          const claimant = claimantOf(object);
          if (!claimant || !(await isAbandoned(object, claimant))) return;
          if (!(await applyChanges(kube, await clearing(kube, type, object, claimant, kube.now())))) return;
          object = await kube.find(type.resource, object.metadata);
        }
      },
    }).recheckOnEnd(batchReleases, ({ metadata }) => metadata.uid),
  );
  const labels = labeller(context, batchReleases, labelsDue, () => defersToRollouts(kube, context.settings));
  return [
    ...controllers,
    replicaSetController(context),
    finalizerController(context),
    labels,
    deletionController(context),
    ...(context.settings.traffic ? trafficJanitor(context) : []),
  ];
};

/** Lets a completed release go, as when a policy prunes it. */
function deletionController(context: JanitorContext): Controller<BatchRelease> {
  const { kube, settings } = context;
  const isDue = (release: BatchRelease): boolean =>
    hasFinalizer(release, RELEASE_FINALIZER) && isDeletedAfterEnd(batchRelease, release);
  return new Controller(context, {
    resource: batchReleases,
    dependsOn: (release) => (isDue(release) ? [ROLLOUTS_WEBHOOK] : undefined),
    async tidy(release): Promise<void> {
      if (isDue(release) && !(await defersToRollouts(kube, settings)))
        await removeFinalizer(kube, batchReleases, release, RELEASE_FINALIZER);
    },
  }).recheckOnEnd(mutatingWebhooks, ({ metadata: { name } }) =>
    name === ROLLOUTS_WEBHOOK ? name : undefined,
  );
}

/** A new release gets them with its finalizer. */
function labelsDue(release: BatchRelease): Record<string, string> | undefined {
  if (!isCompleted(release))
    return hasFinalizer(release, RELEASE_FINALIZER) ? releaseLabels(release) : undefined;
  const { labels = {} } = release.metadata;
  return WORKS_ON in labels || POLICY_LABEL in labels ? undefined : { [WORKS_ON]: NOTHING };
}

/** The pods of a Deployment that is deleted in mid-release must not outlive it. */
function finalizerController(context: JanitorContext): Controller<ReplicaSet> {
  const { kube } = context;
  const isReleasing = (deployment: KubeObject): boolean =>
    !isDeleting(deployment) && !!claimantOf(deployment);
  return new Controller(context, {
    resource: replicaSets,
    dependsOn: (set) => (hasFinalizer(set, STABLE_FINALIZER) ? [controllerOf(set)?.uid ?? ''] : undefined),
    async tidy(set): Promise<void> {
      const deployment = await deploymentOf(kube, set);
      if (!deployment || !isReleasing(deployment)) await applyChanges(kube, unguard([set]));
    },
  }).recheckOnEnd(deployments, (deployment) =>
    isReleasing(deployment) ? deployment.metadata.uid : undefined,
  );
}

/**
 * The built-in controller copies a Deployment's annotations to its newest ReplicaSet, and never removes one.
 * `kubectl rollout undo` would copy ours back, with a claim and a strategy that are long over.
 */
function replicaSetController(context: JanitorContext): Controller<ReplicaSet> {
  const { kube } = context;
  return new Controller(context, {
    resource: replicaSets,
    dependsOn: (set) => claimantOf(set) && [controllerOf(set)?.uid ?? ''],
    async tidy(set): Promise<void> {
      const deployment = await deploymentOf(kube, set);
      if (!deployment || claimantOf(deployment) || (await defersToRollouts(kube, context.settings))) return;
      await applyChanges(
        kube,
        annotate(replicaSets, set, { ...NO_CLAIM, ...NO_SAVED_STRATEGY, [Annotation.rejected]: undefined }),
      );
    },
  }).recheckOnEnd(deployments, (deployment) => claimantOf(deployment) && deployment.metadata.uid);
}

async function deploymentOf(reader: Reader, set: ReplicaSet): Promise<Deployment | undefined> {
  const owner = controllerOf(set);
  return owner && reader.find(deployments, { namespace: set.metadata.namespace, ...owner });
}
