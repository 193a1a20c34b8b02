import { Annotation } from '../../api/batch-release/wire.js';
import { type ApiResource, keyOf, type KubeObject } from '../../api/core/meta.js';
import { OUR_FIELD_MANAGER, owns, writersOf } from '../../domain/core/writers.js';
import { owningPolicyOf } from '../../domain/release-policy/lifecycle.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import type { KubeClient } from '../../kube/client.js';
import { hasHold, heldBack, loadTarget, typeOf } from '../workloads.js';
import { type CheckResult, failed, warning } from './finding.js';

/** A hold that is left once a workload's release and policy have gone, or that would be. */
export async function checkHold(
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
