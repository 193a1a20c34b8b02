import { Annotation, batchReleases, Control } from '../../api/batch-release/wire.js';
import { edit, mark } from '../../api/core/change.js';
import { hasFinalizer, isDeleting } from '../../api/core/meta.js';
import { SECOND } from '../../api/core/time.js';
import { POLICY_LABEL } from '../../api/release-policy/wire.js';
import type { WorkloadType } from '../../api/workloads.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { owningPolicyOf, type Progress } from '../../domain/release-policy/lifecycle.js';
import { workloadTypeOf } from '../../domain/workloads/workload-ref.js';
import { removeFinalizer } from '../../kube/finalizers.js';
import { type Context, Look } from './look.js';

/** Whether a revision is pending shows in the status, but no controller can block a deletion. */
const CONTROLLER_PATIENCE_MS = 30 * SECOND;

/** Ends the open release, hands the workload back, and lets the policy go. */
export async function retire(context: Context): Promise<Progress> {
  const { kube, resource } = context;
  const policy = await context.read();
  if (!policy || !hasFinalizer(policy, POLICY_LABEL)) return { stage: 'Gone' };
  const look = await Look.take(context, policy);

  const { open } = look;
  if (open) {
    if (!isDeleting(open)) await kube.delete(batchReleases, open.metadata);
    const message = `Waiting for release ${open.metadata.name} to end`;
    await look.save({ type: 'Reconciling', reason: 'Retiring', message });
    return { stage: 'Retiring', phase: 'Retiring', message };
  }
  const type = workloadTypeOf(policy.spec.workloadRef);
  if (!isCondition(type) && !(await handBack(look, type)))
    return {
      stage: 'Retiring',
      message: "Waiting for the workload's controller",
      until: context.now + SECOND,
    };
  await removeFinalizer(kube, resource, policy, POLICY_LABEL);
  return { stage: 'Gone' };
}

/** Deleting never promotes, so a revision that was not released stays held. The label goes last. False if it is too soon to tell. */
async function handBack(look: Look, type: WorkloadType): Promise<boolean> {
  const { context, policy } = look;
  const object = await look.findWorkload(type);
  if (!object || owningPolicyOf(object) !== policy.metadata.name) return true;
  const workload = await look.load(type, object);
  const waited = context.now - Date.parse(policy.metadata.deletionTimestamp ?? '');
  if (!workload.isSettled && waited < CONTROLLER_PATIENCE_MS) return false;
  const { stableRevision, rejectedRevision } = policy.status ?? {};
  const isProved = workload.replicas > 0 || stableRevision === undefined;
  const isReleased = workload.isUpToDate && isProved && !workload.isRejected;
  const isStable = workload.isSettled && (isReleased || workload.revision === stableRevision);
  if (!look.rival(type)) {
    if (isStable) await look.apply(workload.promote());
    else if (workload.isHeld) {
      const message =
        `ReleasePolicy ${policy.metadata.name} was deleted while a revision was pending, so ${type.resource.kind} ` +
        `${object.metadata.name} stays held. ${workload.advice}`;
      await context.recordEvent({ type: 'Warning', reason: 'StaysHeld', message, on: workload });
    }
  }
  const latest = await look.findWorkload(type);
  if (!latest) return true;
  // What no pod could tell a policy that takes this one's place.
  const memory = {
    ...(rejectedRevision !== undefined && { [Annotation.rejected]: rejectedRevision }),
    [Control.stableRevision]: isStable || isProved ? undefined : stableRevision,
  };
  await look.apply(
    edit(type.resource, latest, (copy) => {
      mark(copy, 'labels', { [POLICY_LABEL]: undefined });
      mark(copy, 'annotations', memory);
    }),
  );
  return true;
}
