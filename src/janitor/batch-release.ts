import { applyChanges } from '../kube/changes.js';
import type { KubeClient } from '../kube/client.js';
import { ignoring } from '../kube/errors.js';
import { type Claimant, claimantOf } from '../resources/batch-release/claim.js';
import { Annotation, batchReleases, Label, ROLLOUTS_WEBHOOK } from '../resources/batch-release/wire.js';
import { removeCanaries } from '../resources/batch-release/workloads/deployment-canary.js';
import {
  loadWorkload,
  WATCHED_TYPES,
  type WorkloadType,
} from '../resources/batch-release/workloads/index.js';
import { leftovers } from '../resources/batch-release/workloads/leftovers.js';
import { deployments } from '../resources/core/apps.js';
import type { Change } from '../resources/core/change.js';
import type { KubeObject } from '../resources/core/meta.js';
import { mutatingWebhooks } from '../resources/core/objects.js';
import { Chore, type Janitor, whenEnded } from './chore.js';

/** Clears the marks of a release that vanished without finalising. The workload stays held, as after a deletion. */
export const batchReleaseJanitor: Janitor = (context) => {
  const { kube, settings } = context;

  const isAbandoned = async (
    { metadata: { namespace } }: KubeObject,
    claimant: Claimant,
  ): Promise<boolean> => {
    if (await ignoring(kube.find(batchReleases, { namespace, ...claimant }), 'ResourceAbsent')) return false;
    return (
      settings.kruiseRollouts !== 'defer' || !(await kube.find(mutatingWebhooks, { name: ROLLOUTS_WEBHOOK }))
    );
  };

  const chores = WATCHED_TYPES.map(
    (type) =>
      new Chore(context, {
        resource: type.resource,
        dependsOn: (workload) => {
          const claimant = claimantOf(workload);
          return claimant && [claimant.uid];
        },
        async tidy(found): Promise<void> {
          for (let object: KubeObject | undefined = found; object;) {
            const claimant = claimantOf(object);
            if (!claimant || !(await isAbandoned(object, claimant))) return;
            if (!(await applyChanges(kube, await clearing(kube, type, object, claimant)))) return;
            object = await kube.find(type.resource, object.metadata);
          }
        },
      }),
  );
  whenEnded(
    context,
    batchReleases,
    ({ metadata }) => metadata.uid,
    (uid) => chores.forEach((chore) => chore.recheck(uid)),
  );
  return chores;
};

async function clearing(
  kube: KubeClient,
  type: WorkloadType,
  object: KubeObject,
  claimant: Claimant,
): Promise<Change[]> {
  const { labels, annotations } = object.metadata;
  if (type.resource === deployments && labels?.[Label.canaryOf] !== undefined) {
    const canary = await kube.find(deployments, object.metadata);
    return removeCanaries(canary ? [canary] : []);
  }
  const style = annotations?.[Annotation.originalStrategy] === undefined ? 'Partition' : 'BlueGreen';
  const workload = await loadWorkload(type, style, object, { reader: kube, claimant, now: kube.now() });
  // The claim goes last, because it is what brings us here.
  const beside = await leftovers(kube, {
    workload: { ...object.metadata, kind: type.resource.kind },
    style,
    claimant,
  });
  return [...beside, ...workload.letGo()];
}
