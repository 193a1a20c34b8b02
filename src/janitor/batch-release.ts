import { Annotation, batchReleases, STABLE_FINALIZER } from '../api/batch-release/wire.js';
import { deployments, type ReplicaSet, replicaSets } from '../api/core/apps.js';
import { edit, mark } from '../api/core/change.js';
import { controllerOf, hasFinalizer, isDeleting, type KubeObject } from '../api/core/meta.js';
import { WATCHED_TYPES } from '../api/workloads.js';
import { defersToRollouts } from '../domain/batch-release/rollouts.js';
import { type Claimant, claimantOf, NO_CLAIM } from '../domain/workloads/claim.js';
import { clearing } from '../domain/workloads/clearing.js';
import { NO_SAVED_STRATEGY } from '../domain/workloads/deployment-strategy.js';
import { unguard } from '../domain/workloads/stable-replica-set.js';
import { applyChanges } from '../kube/changes.js';
import { ignoring } from '../kube/errors.js';
import { Controller, type Janitor, type JanitorContext, whenEnded } from './controller.js';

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

  const controllers = WATCHED_TYPES.map(
    (type) =>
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
      }),
  );
  whenEnded(
    context,
    batchReleases,
    ({ metadata }) => metadata.uid,
    (uid) => controllers.forEach((controller) => controller.recheck(uid)),
  );
  return [...controllers, replicaSetController(context), finalizerController(context)];
};

/** The pods of a Deployment that is deleted in mid-release must not outlive it. */
function finalizerController(context: JanitorContext): Controller<ReplicaSet> {
  const { kube } = context;
  const isReleasing = (deployment: KubeObject): boolean =>
    !isDeleting(deployment) && !!claimantOf(deployment);
  const controller = new Controller(context, {
    resource: replicaSets,
    dependsOn: (set) => (hasFinalizer(set, STABLE_FINALIZER) ? [controllerOf(set)?.uid ?? ''] : undefined),
    async tidy(set): Promise<void> {
      const owner = controllerOf(set);
      const deployment =
        owner && (await kube.find(deployments, { namespace: set.metadata.namespace, ...owner }));
      if (!deployment || !isReleasing(deployment)) await applyChanges(kube, unguard([set]));
    },
  });
  whenEnded(
    context,
    deployments,
    (deployment) => (isReleasing(deployment) ? deployment.metadata.uid : undefined),
    (uid) => controller.recheck(uid),
  );
  return controller;
}

/**
 * The built-in controller copies a Deployment's annotations to its newest ReplicaSet, and never removes one.
 * `kubectl rollout undo` would copy ours back, with a claim and a strategy that are long over.
 */
function replicaSetController(context: JanitorContext): Controller<ReplicaSet> {
  const { kube } = context;
  const controller = new Controller(context, {
    resource: replicaSets,
    dependsOn: (set) => claimantOf(set) && [controllerOf(set)?.uid ?? ''],
    async tidy(set): Promise<void> {
      const owner = controllerOf(set);
      const deployment =
        owner && (await kube.find(deployments, { namespace: set.metadata.namespace, ...owner }));
      if (!deployment || claimantOf(deployment) || (await defersToRollouts(kube, context.settings))) return;
      await applyChanges(
        kube,
        edit(replicaSets, set, (copy) =>
          mark(copy, 'annotations', { ...NO_CLAIM, ...NO_SAVED_STRATEGY, [Annotation.rejected]: undefined }),
        ),
      );
    },
  });
  whenEnded(
    context,
    deployments,
    (deployment) => claimantOf(deployment) && deployment.metadata.uid,
    (uid) => controller.recheck(uid),
  );
  return controller;
}
