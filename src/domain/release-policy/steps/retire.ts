import { Annotation, batchReleases, Control } from '../../../api/batch-release/wire.js';
import { type Change, edit, mark, withoutFinalizer } from '../../../api/core/change.js';
import { hasFinalizer, isDeleting, type KubeObject } from '../../../api/core/meta.js';
import { SECOND } from '../../../api/core/time.js';
import { POLICY_LABEL, releasePolicies } from '../../../api/release-policy/wire.js';
import type { WorkloadType } from '../../../api/workloads.js';
import { isCondition } from '../../batch-release/condition.js';
import { workloadTypeOf } from '../../workloads/workload-ref.js';
import type { Workload } from '../../workloads/workload.js';
import { owningPolicyOf } from '../lifecycle.js';
import {
  conflictingOwner,
  type Context,
  type Decision,
  load,
  openRelease,
  withCondition,
} from './context.js';

/** Whether a revision is pending shows in the status, but no controller can block a deletion. */
const CONTROLLER_PATIENCE_MS = 30 * SECOND;

/** Ends the open release, hands the workload back, and lets the policy go. */
export async function retire(step: Context): Promise<Decision> {
  const { object: policy, observed, now } = step;
  if (!hasFinalizer(policy, POLICY_LABEL)) return { result: { stage: 'Gone' } };
  const open = openRelease(step);
  if (open) {
    const message = `Waiting for release ${open.metadata.name} to end`;
    return {
      changes: isDeleting(open) ? [] : [{ do: 'delete', resource: batchReleases, object: open }],
      state: withCondition(step, { type: 'Reconciling', reason: 'Retiring', message }),
      result: { stage: 'Retiring', phase: 'Retiring', message },
    };
  }
  const type = workloadTypeOf(policy.spec.workloadRef);
  const { target } = observed;
  if (isCondition(type) || !target || owningPolicyOf(target) !== policy.metadata.name) return letGo(step);
  const workload = await load(step, type, target);
  const waited = now - Date.parse(policy.metadata.deletionTimestamp ?? '');
  if (workload.hasCurrentStatus || waited >= CONTROLLER_PATIENCE_MS) return handBack(step, type, workload);
  const message = "Waiting for the workload's controller";
  return { result: { stage: 'Retiring', message, until: now + SECOND } };
}

/** Deleting never promotes, so a revision that was not released stays held. The label goes last. */
async function handBack(step: Context, type: WorkloadType, workload: Workload): Promise<Decision> {
  const { stableRevision, rejectedRevision } = step.state;
  const isProved = workload.replicas > 0 || stableRevision === undefined;
  const isReleased = workload.isUpToDate && isProved && !workload.isRejected;
  const isStable = workload.hasCurrentStatus && (isReleased || workload.revision === stableRevision);
  const unlabel = (copy: KubeObject): void => {
    mark(copy, 'labels', { [POLICY_LABEL]: undefined });
    // What no pod could tell a policy that takes this one's place.
    mark(copy, 'annotations', {
      ...(rejectedRevision !== undefined && { [Annotation.rejected]: rejectedRevision }),
      [Control.stableRevision]: isStable || isProved ? undefined : stableRevision,
    });
  };
  const isOurs = !(await conflictingOwner(step, type));
  const changes = isOurs && isStable ? workload.promote() : [];
  // A Deployment's ReplicaSets may need rounds of their own before it is resumed.
  if (step.needs(changes) && changes.every(({ resource }) => resource !== type.resource))
    return { changes, result: { stage: 'Retiring' }, next: 'again' };
  const staysHeld = isOurs && !isStable && workload.isHeld;
  const message =
    `ReleasePolicy ${step.object.metadata.name} was deleted while a revision was pending, so ${type.resource.kind} ` +
    `${workload.object.metadata.name} stays held. ${workload.advice}`;
  return {
    changes,
    events: staysHeld ? [{ type: 'Warning', reason: 'StaysHeld', message, on: workload }] : [],
    result: { stage: 'Retiring' },
    next: (later) =>
      letGo(later, later.observed.target && edit(type.resource, later.observed.target, unlabel)),
  };
}

function letGo({ object }: Context, first: Change[] = []): Decision {
  const changes = [...first, ...withoutFinalizer(releasePolicies, object, POLICY_LABEL)];
  return { changes, result: { stage: 'Gone' } };
}
