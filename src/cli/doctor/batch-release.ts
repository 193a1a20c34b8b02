import {
  Annotation,
  batchReleases,
  RELEASE_FINALIZER,
  ROLLOUTS_WEBHOOK,
  STABLE_FINALIZER,
} from '../../api/batch-release/wire.js';
import { replicaSets } from '../../api/core/apps.js';
import { type ApiResource, hasFinalizer, keyOf, type KubeObject } from '../../api/core/meta.js';
import { mutatingWebhooks } from '../../api/core/objects.js';
import { WORKLOADS } from '../../api/workloads.js';
import { OUR_FIELD_MANAGER, owns, writersOf } from '../../domain/core/writers.js';
import { owningPolicyOf } from '../../domain/release-policy/lifecycle.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import type { KubeClient } from '../../kube/client.js';
import { hasHold, heldBack, loadTarget, typeOf } from '../workloads.js';
import { type CheckResult, failed, type KindChecks, type Stranded, warning } from './check.js';
import { checkAccess } from './release-access.js';
import { checkTraffic, findRoutes } from './traffic.js';

export const releaseChecks: KindChecks = {
  async conflictingOwners(kube, operators) {
    const defers = operators.some(({ kruiseRollouts }) => kruiseRollouts === 'defer');
    if (!defers || !(await kube.find(mutatingWebhooks, { name: ROLLOUTS_WEBHOOK }))) return [];
    return [
      warning(
        'Kruise Rollouts is installed, so we leave every BatchRelease to it',
        'Remove it, or see --kruise-rollouts',
      ),
    ];
  },
  objectChecks: { Access: checkAccess, Traffic: checkTraffic },
  stranded: findHolds,
};

async function findHolds(stranded: Stranded): Promise<void> {
  const { kube, list, add, results } = stranded;
  const holders = new Set<string>();
  for (const resource of WORKLOADS) {
    for (const workload of await list(resource)) {
      results.push(...(await checkHold(kube, resource, workload)));
      const owningPolicy = owningPolicyOf(workload);
      if (owningPolicy !== undefined)
        add(
          resource,
          workload,
          `is under policy ${owningPolicy}`,
          (reference) => `Delete the policy, or run: sandglass unstick ${reference}`,
        );
      const claimant = claimantOf(workload);
      if (!claimant) continue;
      holders.add(claimant.uid);
      add(resource, workload, `is held by release ${claimant.name}`);
    }
  }
  for (const set of (await list(replicaSets)).filter((each) => hasFinalizer(each, STABLE_FINALIZER)))
    add(
      replicaSets,
      set,
      `has the finalizer ${STABLE_FINALIZER}`,
      (reference) =>
        `It goes with its Deployment's release. If that Deployment is gone: kubectl edit ${reference}`,
    );
  for (const release of (await list(batchReleases)).filter((each) => hasFinalizer(each, RELEASE_FINALIZER)))
    if (holders.has(release.metadata.uid))
      add(
        batchReleases,
        release,
        `has the finalizer ${RELEASE_FINALIZER}`,
        (reference) =>
          `Let it end first, since deleting it leaves its workload held. Then: kubectl delete ${reference}`,
      );
  await findRoutes(stranded, holders);
}

/** A hold that is left once a workload's release and policy have gone, or that would be. */
async function checkHold(
  kube: KubeClient,
  resource: ApiResource,
  object: KubeObject,
): Promise<CheckResult[]> {
  if (!hasHold(resource, object)) return [];
  const workload = await loadTarget(kube, resource, object);
  const template = heldBack(workload);
  const held = `${resource.kind} ${keyOf(object.metadata)} is held${template ? ` with a ${template} template` : ''}`;
  if (claimantOf(object) ?? owningPolicyOf(object))
    return template ? [failed(held, `Deleting its release or policy leaves it so. ${workload.advice}`)] : [];

  // A hold that admission has set has no owner.
  const owners = writersOf(object).filter((writer) => owns(writer, typeOf(resource).holdField));
  const isOurs =
    object.metadata.annotations?.[Annotation.rejected] !== undefined ||
    owners.some(({ manager }) => manager === OUR_FIELD_MANAGER);
  if (isOurs || (template && owners.length === 0)) return [failed(held, workload.advice)];
  const by = owners.map(({ manager }) => manager).join(', ');
  return template ? [warning(`${held}, perhaps on purpose: ${by} has set that`, workload.advice)] : [];
}
