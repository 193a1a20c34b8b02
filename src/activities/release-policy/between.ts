import { Control } from '../../api/batch-release/wire.js';
import type { WorkloadType } from '../../api/workloads.js';
import { asksToKeepStrategy } from '../../domain/batch-release/controls.js';
import { type Condition, currentCondition } from '../../domain/conditions.js';
import { isPodReady } from '../../domain/core/pod.js';
import { owningPolicyOf } from '../../domain/release-policy/lifecycle.js';
import { rejection, wasRejected } from '../../domain/release-policy/outcomes.js';
import { conflictOf, nextOverrides } from '../../domain/release-policy/overrides.js';
import { creation, releaseName } from '../../domain/release-policy/release.js';
import { findCause, withCause } from '../../domain/workloads/cause.js';
import { isStrategyDeclared } from '../../domain/workloads/deployment-strategy.js';
import type { Workload } from '../../domain/workloads/workload.js';
import { isHeldOnAdmission } from './admission.js';
import { unusableCheck } from './checks.js';
import type { Look } from './look.js';

/** `again`: it has changed something, and wants a fresh look. */
export type Verdict = Condition | 'again';

interface Scene {
  type: WorkloadType;
  workload: Workload;
  /** "Deployment shop" */
  title: string;
  /** A policy with a mistake still holds its workload, so that no version slips through meanwhile. */
  invalid?: Condition;
}

/** What a policy does while no release has its workload. */
export async function betweenReleases(look: Look, scene: Scene): Promise<Verdict> {
  const { status, policy, context } = look;
  const { type, workload, title } = scene;
  const isAdopted = owningPolicyOf(workload.object) === policy.metadata.name;
  if (workload.refusal)
    return isAdopted && (await giveUp(look, scene)) ? 'again' : { type: 'Stalled', ...workload.refusal };
  if (!isAdopted) status.heldBy = undefined;
  status.overrides = nextOverrides(status, workload, type, context.now, status.heldBy === 'Operator');
  const obstacle = scene.invalid ?? conflictOf(status, type, title);

  if (status.heldBy === 'Operator' && !workload.isHeld && (await pause(look, workload))) return 'again';
  // A Deployment that is paused before it has a ReplicaSet would never get pods.
  if (!workload.isSettled) {
    const message = `Waiting for the controller of ${title} to observe its spec`;
    // Scaling unsettles a workload too, and must not make a healthy policy flicker.
    return (
      obstacle ??
      (isAdopted ? look.condition : undefined) ?? {
        type: 'Reconciling',
        reason: 'WaitingForWorkload',
        message,
      }
    );
  }
  if (!isAdopted) {
    // The label comes before the hold, since it is what hands the workload back.
    await look.label(type, workload.object, policy.metadata.name);
    return 'again';
  }

  status.currentRevision = workload.revision;
  status.rejectedRevision ??= workload.rejected;
  if (workload.isHeld && workload.replicas === 0)
    status.stableRevision ??= workload.object.metadata.annotations?.[Control.stableRevision];
  if (hasProvedItself(look, workload)) status.stableRevision = workload.revision;
  const isStable = workload.revision === status.stableRevision;
  if (!isStable && !workload.isHeld && (await pause(look, workload))) return 'again';
  const stable = status.stableRevision ?? workload.formerRevision;
  const needsPods = workload.replicas > 0 && workload.formerRevision === undefined;
  if (stable !== undefined && (await look.apply((await workload.keepStable?.(stable, needsPods)) ?? []))) {
    status.stableRevision = stable;
    await look.save();
    return 'again';
  }
  if (!isStable) return obstacle ?? releaseIfDue(look, scene);
  const verdict = await keepStable(look, scene);
  if (verdict === 'again') return verdict;
  return obstacle ?? (verdict.type === 'Ready' ? await unusableCheck(look) : undefined) ?? verdict;
}

/** Every pod has the revision, and not merely because there were none when it came. */
function hasProvedItself({ status, policy }: Look, workload: Workload): boolean {
  if (!workload.isUpToDate || workload.revision === status.rejectedRevision) return false;
  const cameAtZero = workload.replicas === 0 || currentCondition(policy)?.reason === 'WaitingForPods';
  return status.stableRevision === undefined || !cameAtZero;
}

/** A workload that cannot be released is left to its own controller, unless that would roll a revision out. */
async function giveUp(look: Look, { type, workload }: Scene): Promise<boolean> {
  if (!workload.isSettled || !workload.isUpToDate || workload.isRejected) return false;
  look.status.heldBy = undefined;
  await look.save();
  return (await look.apply(workload.promote())) || look.label(type, workload.object, undefined);
}

async function keepStable(look: Look, { type, workload, title }: Scene): Promise<Verdict> {
  const { status, context } = look;
  if (status.rejectedRevision === workload.revision) status.rejectedRevision = undefined;
  if (
    workload.formerRevision !== undefined ||
    (status.heldBy === undefined && isReturning(look) && !workload.isUpToDate)
  ) {
    status.heldBy = undefined;
    const cause = await findCause(context.kube, workload, [], context.now);
    const message = withCause(`${title} is returning to its stable revision`, cause?.description);
    const condition = { type: 'Reconciling', reason: RETURNING, message } as const;
    await look.save(condition);
    await look.apply([...workload.promote(), ...(workload.unstick?.() ?? [])]);
    return condition;
  }

  const isAdmitted = await isHeldOnAdmission(context.kube, workload, type);
  // The status says `Operator` only while the hold is in place, or an open workload would count as an override.
  if (isAdmitted && status.heldBy === 'Operator') {
    status.heldBy = 'Admission';
    await look.save();
  }
  const changed = await look.apply(isAdmitted ? workload.promote() : workload.pause());
  status.heldBy = isAdmitted ? 'Admission' : 'Operator';
  if (changed && workload.keepStable && !isAdmitted) {
    // A Deployment that is now held is not ready before it has its standby.
    await look.save();
    return 'again';
  }
  return {
    type: 'Ready',
    reason: 'UpToDate',
    message: `${title} is on its stable revision, ${workload.revision}`,
  };
}

const RETURNING = 'Returning';

function isReturning(look: Look): boolean {
  return look.condition?.reason === RETURNING;
}

async function releaseIfDue(look: Look, { type, workload, title }: Scene): Promise<Verdict> {
  const { status, policy, context } = look;
  const { revision, formerRevision, replicas } = workload;
  const known = status.stableRevision;
  if (revision === status.rejectedRevision) {
    // With its release gone, pods that have it again need another, which starts as aborted.
    const hasStrays = known !== undefined && (workload.rollBack(known)?.strays ?? 0) > 0;
    if (!hasStrays)
      return rejection(revision, status.history?.find((entry) => entry.revision === revision)?.message);
    if (await look.apply(workload.markRejected(revision))) return 'again';
  }
  if (formerRevision === undefined && (replicas === 0 || known === undefined)) {
    const cause = await findCause(context.kube, workload, [], context.now);
    const message = `Revision ${revision} of ${title} waits until there are pods to release it to`;
    return {
      type: replicas === 0 ? 'Ready' : 'Reconciling',
      reason: 'WaitingForPods',
      message: withCause(message, cause?.description),
    };
  }

  const taken = new Set(look.allReleases.map(({ metadata }) => metadata.name));
  let number = (status.releaseCount ?? 0) + 1;
  while (taken.has(releaseName(policy, number))) number++;
  // A retry must be on record before the release that it leads to can be rejected again.
  if (status.observedRetry !== policy.status?.observedRetry) await look.save();
  // A release that had to write the strategy has taken the field from whoever applies it.
  const keepsStrategy = isStrategyDeclared(workload.object) || look.releases.some(asksToKeepStrategy);
  // A revision that has reached every pod takes the stable one's place, unless it was rejected or does not work.
  const isReplaced =
    formerRevision !== undefined &&
    formerRevision !== known &&
    !wasRejected(status, formerRevision) &&
    (await workload.livePods()).some(isPodReady);
  const orders = {
    revision,
    stable: isReplaced ? undefined : known,
    keepsStrategy,
  };
  await look.apply([creation(policy, type, releaseName(policy, number), orders)]);
  return 'again';
}

/** An override is saved first, since the hold erases its trace. */
async function pause(look: Look, workload: Workload): Promise<boolean> {
  if (look.status.overrides) await look.save();
  return look.apply(workload.pause());
}
