import { withCause } from '../../domain/workloads/cause.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import { endsHeld, handOn } from '../../domain/batch-release/pin.js';
import { finalizingPolicyOf, isManaged } from '../../domain/batch-release/plan.js';
import type { Situation } from '../../domain/batch-release/condition.js';
import { nameOf } from '../../domain/batch-release/target.js';
import { leftovers } from '../../domain/workloads/leftovers.js';
import type { Workload } from '../../domain/workloads/workload.js';
import { parseAmount, share } from '../../api/core/amount.js';
import type { Change } from '../../api/core/change.js';
import { isDeleting } from '../../api/core/meta.js';
import { diagnose } from './diagnosis.js';
import type { Look } from './look.js';
import { awaitController } from './sound.js';
import type { Verdict } from './step.js';

/** Hands the workload back, waits for its pods where the release should, and clears what is left. */
export async function finalise(look: Look, isQuiet: boolean): Promise<Verdict> {
  const { state, release } = look;
  const { record } = state;
  const { target, rival } = look.facts;
  const workload = rival ? undefined : look.facts.workload;
  const name = target ? nameOf(target) : 'the workload';

  const staysOn = endsHeld(state, release);
  if (workload && staysOn) {
    if (!workload.isSettled && !(isQuiet && isDeleting(release))) return awaitController(look, isQuiet);
    if (await look.apply(handOn(state, look.facts, workload))) return 'again';
  } else if (workload && isOursToHandBack(look, workload)) {
    // Whether there is an update to keep held depends on the status, but no controller can block a deletion.
    if (record.ending === 'Deleted' && !workload.isSettled && !isQuiet) return 'stay';
    if (await look.apply(handBack(look, workload))) return 'again';
  }
  record.handedBack = true;

  if (workload?.isSettled) state.counts = workload.counts;
  if (workload && waitsForPods(look)) {
    const threshold = parseAmount(release.spec?.releasePlan.failureThreshold ?? 0) ?? 0;
    if (workload.isSettled && (await look.apply(workload.unstick?.() ?? []))) return 'again';
    if (!workload.isSettled || !workload.hasRolledOut(share(threshold, workload.replicas), staysOn)) {
      const cause = isQuiet ? await diagnose(look, workload) : undefined;
      state.situation = {
        reason: 'Finalizing',
        message: withCause(`Waiting for ${name} to update its pods and get them ready`, cause?.description),
      };
      return isQuiet ? { idle: true, recheckAt: cause?.recheckAt } : 'stay';
    }
  }

  // A Rollout that deletes its BlueGreen release mid-way goes on with a new one, from where this one was.
  const keepsAll = isManaged(release) && record.ending === 'Deleted' && target?.style === 'BlueGreen';
  if (!keepsAll && (target?.style === 'Canary' || !rival) && (await clearLeftovers(look))) return 'again';
  state.situation = outcome(look, name, workload);
  if (state.situation.reason === 'Deleted' && workload && record.workload) {
    // The release is about to vanish, and its Events with it from `kubectl describe`.
    await look.context.notify({ type: 'Normal', ...state.situation }, workload);
  }
  state.phase = 'Completed';
  return {};
}

export async function clearLeftovers(look: Look): Promise<boolean> {
  const { release, target } = look.facts;
  if (!target) return false;
  const changes = await leftovers(look.context.kube, {
    workload: { namespace: release.metadata.namespace, kind: target.type.resource.kind, name: target.name },
    style: target.style,
    claimant: release.metadata,
    keepCanary: isManaged(release),
  });
  return look.apply(changes);
}

/** A promotion also covers a workload whose claim another tool has wiped, and one that a Rollout held for us. */
function isOursToHandBack({ release, state: { record } }: Look, { object }: Workload): boolean {
  if (claimantOf(object)?.uid === release.metadata.uid) return true;
  return (
    !record.handedBack && record.ending !== 'Deleted' && (record.workload !== undefined || isManaged(release))
  );
}

function handBack(look: Look, workload: Workload): Change[] {
  const { record } = look.state;
  if (record.ending !== 'Deleted') return workload.promote();
  if (isManaged(look.release)) return workload.dropClaim();
  if (!staysHeld(look, workload)) return workload.promote();
  // With no release to follow it, an open partition would give the revision to the pods that scaling adds.
  const hold = workload.trim && workload.isSettled ? workload.hold(undefined) : [];
  return hold.length > 0 ? hold : workload.letGo();
}

/** Deleting never promotes. Only a hold that we made, and that has nothing behind it, is undone. */
function staysHeld({ state: { record } }: Look, workload: Workload): boolean {
  const hasUpdate = (record.stable ?? workload.formerRevision) !== undefined;
  return hasUpdate || record.workload?.wasHeld !== false;
}

function waitsForPods({ release, state: { record }, facts: { target } }: Look): boolean {
  if (record.ending !== 'Promoted' && record.ending !== 'RolledBack') return false;
  const isAsked = finalizingPolicyOf(release.spec?.releasePlan) === 'WaitResume';
  if (isManaged(release)) return target?.style === 'BlueGreen' || (target?.style === 'Canary' && isAsked);
  if (isDeleting(release)) return false;
  return isAsked || !record.gated || record.ending === 'RolledBack' || target?.style !== 'Partition';
}

function outcome(look: Look, name: string, workload: Workload | undefined): Situation {
  const { ending, rollsBack, workload: claimed } = look.state.record;
  if (ending === 'WorkloadGone' || (ending !== 'Deleted' && !look.facts.workload)) {
    return { reason: 'WorkloadGone', message: `${name} is gone` };
  }
  if (ending === 'Deleted') {
    const isHeld = workload && claimed && (isManaged(look.release) || staysHeld(look, workload));
    const rest = isHeld ? ` ${name} stays held. ${workload.advice}` : '';
    return { reason: 'Deleted', message: `Release ${look.release.metadata.name} was deleted.${rest}` };
  }
  if (ending === 'Superseded')
    return { reason: ending, message: `${name} no longer waits for this release's revision` };
  return ending === 'RolledBack' || rollsBack
    ? { reason: 'RolledBack', message: `${name} is back on its stable template` }
    : { reason: 'Promoted', message: `The new revision of ${name} is released` };
}
