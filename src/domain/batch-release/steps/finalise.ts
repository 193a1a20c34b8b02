import { parseAmount, share } from '../../../api/core/amount.js';
import type { Change } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { earliest, secondsAfter } from '../../../api/core/time.js';
import { withCause } from '../../workloads/cause.js';
import { claimantOf } from '../../workloads/claim.js';
import { leftovers } from '../../workloads/leftovers.js';
import type { Workload } from '../../workloads/workload.js';
import type { ReleaseCondition } from '../condition.js';
import { endsHeld, handOn } from '../pin.js';
import { finalizingPolicyOf, isOwnedByRollout } from '../plan.js';
import { nameOf } from '../target.js';
import { again, awaitController, type Context, type Decision, endStep, follow } from './context.js';
import { diagnose } from './diagnosis.js';
import { leaveRoutes, withdraw } from './withdrawal.js';

const DELETION_WAITS_SECONDS = 300;

/** Hands the workload back, waits for its pods where the release should, and clears what is left. */
export async function finalise(step: Context): Promise<Decision> {
  const { state, object: release, isQuiet } = step;
  const { record } = state;
  const { target, conflictingOwner } = step.observed;
  const workload = conflictingOwner ? undefined : step.observed.workload;
  const name = target ? nameOf(target) : 'the workload';

  // A promotion's requests move last, once the workload has its new pods.
  const withdrawing = record.ending !== 'Promoted' && (await withdraw(step));
  if (withdrawing) return withdrawing;

  const staysOn = endsHeld(state, release);
  if (workload && staysOn) {
    if (!workload.hasCurrentStatus && !isDeleting(release)) return awaitController(step);
    if (!workload.hasCurrentStatus && !isQuiet) return follow(workload, true);
    const handing = again(step, handOn(state, step.observed, workload));
    if (handing) return handing;
  } else if (workload && isOursToHandBack(step, workload)) {
    // Whether there is an update to keep held depends on the status, but no controller can block a deletion.
    if (record.ending === 'Deleted' && !workload.hasCurrentStatus && !isQuiet) return follow(workload, true);
    const handing = again(step, handBack(step, workload));
    if (handing) return handing;
  }
  record.handedBack = true;

  if (workload?.hasCurrentStatus) state.counts = workload.counts;
  if (workload && waitsForPods(step)) {
    const threshold = parseAmount(release.spec?.releasePlan.failureThreshold ?? 0) ?? 0;
    const unsticking = workload.hasCurrentStatus && again(step, workload.unstick?.() ?? []);
    if (unsticking) return unsticking;
    if (!workload.hasCurrentStatus || !workload.hasRolledOut(share(threshold, workload.replicas), staysOn)) {
      const cause = isQuiet ? await diagnose(step, workload) : undefined;
      state.condition = {
        reason: 'Finalizing',
        message: withCause(`Waiting for ${name} to update its pods and get them ready`, cause?.description),
      };
      return isQuiet
        ? endStep({ idle: true, recheckAt: earliest([cause?.recheckAt, patienceOf(step)]) })
        : follow(workload);
    }
  }

  // A Rollout that deletes its BlueGreen release mid-way goes on with a new one, from where this one was.
  const keepsAll = isOwnedByRollout(release) && record.ending === 'Deleted' && target?.style === 'BlueGreen';
  const isOursToClear = !keepsAll && (target?.style === 'Canary' || !conflictingOwner);
  const clearing =
    (await withdraw(step)) ??
    (isOursToClear ? await clearLeftovers(step) : undefined) ??
    (await leaveRoutes(step));
  if (clearing) return clearing;
  state.condition = outcome(step, name, workload);
  state.phase = 'Completed';
  if (state.condition.reason !== 'Deleted' || !workload || !record.workload) return endStep();
  // The release is about to vanish, and its Events with it from `kubectl describe`.
  return { events: [{ type: 'Normal', ...state.condition, on: workload }], result: {} };
}

export async function clearLeftovers(step: Context): Promise<Decision | undefined> {
  const { release, target } = step.observed;
  if (!target) return undefined;
  const changes = await leftovers(step.observed.reader, {
    workload: { namespace: release.metadata.namespace, kind: target.type.resource.kind, name: target.name },
    style: target.style,
    claimant: release.metadata,
    keepCanary: isOwnedByRollout(release),
  });
  return again(step, changes);
}

/** A promotion also covers a workload whose claim another tool has wiped, and one that a Rollout held for us. */
function isOursToHandBack({ object: release, state: { record } }: Context, { object }: Workload): boolean {
  if (claimantOf(object)?.uid === release.metadata.uid) return true;
  return (
    !record.handedBack &&
    record.ending !== 'Deleted' &&
    (record.workload !== undefined || isOwnedByRollout(release))
  );
}

function handBack(step: Context, workload: Workload): Change[] {
  const { record } = step.state;
  if (record.ending !== 'Deleted') return workload.promote();
  if (isOwnedByRollout(step.object)) return workload.dropClaim();
  if (!staysHeld(step, workload)) return workload.promote();
  // With no release to follow it, an open partition would give the revision to the pods that scaling adds.
  const hold = workload.trim && workload.hasCurrentStatus ? workload.hold(undefined) : [];
  return hold.length > 0 ? hold : workload.letGo();
}

/** Deleting never promotes. Only a hold that we made, and that has nothing behind it, is undone. */
function staysHeld({ state: { record } }: Context, workload: Workload): boolean {
  const hasUpdate = (record.stable ?? workload.formerRevision) !== undefined;
  return hasUpdate || record.workload?.wasHeld !== false;
}

/** Until when a deletion waits for a promotion whose requests are on the canary. */
function patienceOf({ state: { record }, object: { metadata } }: Context): number | undefined {
  return record.routing && secondsAfter(metadata.deletionTimestamp, DELETION_WAITS_SECONDS);
}

function waitsForPods(step: Context): boolean {
  const { record } = step.state;
  const { release, target } = step.observed;
  if (record.ending !== 'Promoted' && record.ending !== 'RolledBack') return false;
  const isAsked = finalizingPolicyOf(release.spec?.releasePlan) === 'WaitResume';
  if (isOwnedByRollout(release))
    return target?.style === 'BlueGreen' || (target?.style === 'Canary' && isAsked);
  if (isDeleting(release)) return step.now < (patienceOf(step) ?? 0);
  return isAsked || !record.gated || record.ending === 'RolledBack' || target?.style !== 'Partition';
}

function outcome(step: Context, name: string, workload: Workload | undefined): ReleaseCondition {
  const { ending, rollsBack, workload: claimed } = step.state.record;
  if (ending === 'WorkloadGone' || (ending !== 'Deleted' && !step.observed.workload)) {
    return { reason: 'WorkloadGone', message: `${name} is gone` };
  }
  if (ending === 'Deleted') {
    const isHeld = workload && claimed && (isOwnedByRollout(step.object) || staysHeld(step, workload));
    const rest = isHeld ? ` ${name} stays held. ${workload.advice}` : '';
    return { reason: 'Deleted', message: `Release ${step.object.metadata.name} was deleted.${rest}` };
  }
  if (ending === 'Superseded')
    return { reason: ending, message: `${name} no longer waits for this release's revision` };
  return ending === 'RolledBack' || rollsBack
    ? { reason: 'RolledBack', message: `${name} is back on its stable template` }
    : { reason: 'Promoted', message: `The new revision of ${name} is released` };
}
