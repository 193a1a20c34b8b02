import { Control } from '../../../api/batch-release/wire.js';
import type { WorkloadType } from '../../../api/workloads.js';
import { asksToKeepStrategy } from '../../batch-release/controls.js';
import { pinOf } from '../../batch-release/pin.js';
import { type Condition, currentCondition } from '../../conditions.js';
import { isPodReady } from '../../core/pod.js';
import { findCause, withCause } from '../../workloads/cause.js';
import { isStrategyDeclared } from '../../workloads/deployment-strategy.js';
import { describeChange } from '../../workloads/images.js';
import type { Workload } from '../../workloads/workload.js';
import { authorMarks } from '../access.js';
import { HELM_REMEDY, helmProblem } from '../helm.js';
import { owningPolicyOf } from '../lifecycle.js';
import { rejection } from '../outcomes.js';
import { conflictOf, nextOverrides } from '../overrides.js';
import { isOwn, pastReleases, releasesAfter } from '../own-releases.js';
import { creation, releaseName, type Terms } from '../release.js';
import { advanceTo, isUndone, wasRejected } from '../revisions.js';
import { unusableCheck } from './checks.js';
import { again, type Context, type Decision, end, label, ownReleases, withCondition } from './context.js';
import { heedUndo, heedWindow, RETURNING, returningCondition, undoMarks } from './going-back.js';

interface Target {
  type: WorkloadType;
  workload: Workload;
  /** "Deployment shop" */
  title: string;
  /** A policy with a mistake still holds its workload, so that no version slips through meanwhile. */
  invalid?: Condition;
}

/** What a policy does while no release has its workload. */
export async function betweenReleases(step: Context, target: Target): Promise<Decision> {
  const { object: policy, state, now, needs } = step;
  const { type, workload, title } = target;
  const isAdopted = owningPolicyOf(workload.object) === policy.metadata.name;
  if (workload.refusal)
    return (
      (isAdopted ? giveUp(step, target) : undefined) ?? end(step, { type: 'Stalled', ...workload.refusal })
    );
  if (!isAdopted) state.heldBy = undefined;
  state.overrides = nextOverrides(state, workload, type, now, state.heldBy === 'Operator');
  const blocker = target.invalid ?? conflictOf(state, type, title);

  const holding = workload.isHeld ? [] : workload.pause();
  // An override is saved first, since the hold erases its trace.
  const hold = (): Decision => ({ ...again(step, holding), intent: state.overrides && state });
  if (state.heldBy === 'Operator' && needs(holding)) return hold();
  // A Deployment that is paused before it has a ReplicaSet would never get pods.
  if (!workload.hasCurrentStatus) {
    const message = `Waiting for the controller of ${title} to observe its spec`;
    // Scaling unsettles a workload too, and must not make a healthy policy flicker.
    const kept = isAdopted ? storedCondition(step) : undefined;
    // This reason is all that tells of a revision that came with no pods, so it outlasts an apply.
    const reason = waitsForPods(step) ? 'WaitingForPods' : 'WaitingForWorkload';
    return end(step, blocker ?? kept ?? { type: 'Reconciling', reason, message });
  }
  // The label comes before the hold, since it is what hands the workload back.
  if (!isAdopted) return again(step, label(type, workload.object, policy.metadata.name));

  state.currentRevision = workload.revision;
  state.rejectedRevision ??= workload.rejected;
  if (isUndone(state, workload.revision)) state.rejectedRevision = workload.revision;
  if (workload.isHeld && workload.replicas === 0)
    state.stableRevision ??= workload.object.metadata.annotations?.[Control.stableRevision];
  if (hasProvedItself(step, workload)) advanceTo(state, workload.revision);
  const goingBack = heedUndo(step, workload) ?? heedWindow(step, workload);
  if (goingBack) return goingBack;
  const isStable = workload.revision === state.stableRevision;
  // A hold has nothing to keep from pods that all have the revision, and would only delay their return.
  const isOnEveryPod = isUndone(state, workload.revision) && workload.isUpToDate && workload.replicas > 0;
  if (!isStable && !isOnEveryPod && needs(holding)) return hold();
  const stable = state.stableRevision ?? workload.formerRevision;
  const needsPods = workload.replicas > 0 && workload.formerRevision === undefined;
  const keeping = stable === undefined ? [] : ((await workload.keepStable?.(stable, needsPods)) ?? []);
  if (needs(keeping)) return { ...again(step, keeping), state: { ...state, stableRevision: stable } };
  if (isStable) return keepStable(step, target, blocker);
  // No mistake in the policy may keep pods from going back.
  return blocker && !isUndone(state, workload.revision) ? end(step, blocker) : releaseIfDue(step, target);
}

/** Unless it is of an earlier spec. */
function storedCondition({ object }: Context): Condition | undefined {
  return object.status?.observedGeneration === object.metadata.generation
    ? currentCondition(object)
    : undefined;
}

function waitsForPods({ object }: Context): boolean {
  return currentCondition(object)?.reason === 'WaitingForPods';
}

/** Every pod has the revision, and not merely because there were none when it came. */
function hasProvedItself(step: Context, workload: Workload): boolean {
  const { state } = step;
  if (!workload.isUpToDate || workload.revision === state.rejectedRevision) return false;
  const cameAtZero = workload.replicas === 0 || waitsForPods(step);
  return state.stableRevision === undefined || !cameAtZero;
}

/** A workload that cannot be released is left to its own controller, unless that would roll a revision out. */
function giveUp(step: Context, { type, workload }: Target): Decision | undefined {
  if (!workload.hasCurrentStatus || !workload.isUpToDate || workload.isRejected) return undefined;
  step.state.heldBy = undefined;
  const changes = [workload.promote(), label(type, workload.object, undefined)].find(step.needs);
  return changes && { ...again(step, changes), intent: step.state };
}

async function keepStable(
  step: Context,
  { type, workload, title }: Target,
  blocker?: Condition,
): Promise<Decision> {
  const { state, observed, now, needs } = step;
  if (state.rejectedRevision === workload.revision) state.rejectedRevision = undefined;
  const wasReturning = state.heldBy === undefined && storedCondition(step)?.reason === RETURNING;
  if (workload.formerRevision !== undefined || (wasReturning && !workload.isUpToDate)) {
    state.heldBy = undefined;
    const cause = await findCause(observed.reader, workload, [], now);
    const condition = returningCondition(workload, cause?.description);
    const changes = [...workload.promote(), ...(workload.unstick?.() ?? [])];
    return { ...end(step, blocker ?? condition, changes), intent: withCondition(step, condition) };
  }

  const isAdmitted = await observed.isHeldOnAdmission(workload, type);
  const changes = isAdmitted ? workload.promote() : workload.pause();
  // The status says `Operator` only while the hold is in place, or an open workload would count as an override.
  const intent = isAdmitted && state.heldBy === 'Operator' ? state : undefined;
  state.heldBy = isAdmitted ? 'Admission' : 'Operator';
  // A Deployment that is now held is not ready before it has its standby.
  if (!isAdmitted && workload.keepStable && needs(changes)) return { ...again(step, changes), state };
  const helm = helmProblem(step.object, workload.object, state.heldBy);
  const message = `${title} is on its stable revision, ${workload.revision}${helm ? `. ${helm}. ${HELM_REMEDY}` : ''}`;
  const condition = blocker ?? (await unusableCheck(step)) ?? { type: 'Ready', reason: 'UpToDate', message };
  return { ...end(step, condition, changes), intent };
}

/** Pods that have a rejected revision, after an undo or with its release gone, get one that starts as aborted. */
async function keepOut(step: Context, target: Target): Promise<Decision> {
  const { state } = step;
  const { workload } = target;
  const [{ revision }, stable] = [workload, state.stableRevision];
  if (stable === undefined || !workload.rollBack(stable)?.strays) {
    const last = state.history?.find((entry) => entry.revision === revision);
    const unlisted = isUndone(state, revision) ? 'it was undone' : undefined;
    const cause = last?.outcome === 'Rejected' ? last.message : unlisted;
    return end(step, rejection(revision, workload.images(stable, revision), cause));
  }
  const marks = undoMarks(step, workload);
  const marking = Control.undo in marks ? [] : workload.markRejected(revision);
  return step.needs(marking) ? again(step, marking) : startRelease(step, target, marks);
}

async function releaseIfDue(step: Context, target: Target): Promise<Decision> {
  const { state, observed, now } = step;
  const { workload, title } = target;
  const { revision, formerRevision, replicas } = workload;
  if (revision === state.rejectedRevision) return keepOut(step, target);
  if (formerRevision !== undefined || (replicas > 0 && state.stableRevision !== undefined))
    return startRelease(step, target);
  const cause = await findCause(observed.reader, workload, [], now);
  const message = `Revision ${revision} of ${title} waits until there are pods to release it to`;
  return end(step, {
    type: replicas === 0 ? 'Ready' : 'Reconciling',
    reason: 'WaitingForPods',
    message: withCause(message, cause?.description),
  });
}

async function startRelease(
  step: Context,
  { type, workload }: Target,
  own?: Terms['marks'],
): Promise<Decision> {
  const { object: policy, state, observed } = step;
  const { revision, formerRevision } = workload;
  const known = state.stableRevision;
  const count = state.releaseCount ?? 0;
  const number = count + (await releasesAfter(observed.reader, policy, count)).length + 1;
  const listed = (await pastReleases(observed.reader, policy)).filter((each) => isOwn(policy, each));
  const past = [...listed, ...ownReleases(step)];
  // A release that had to write the strategy has taken the field from whoever applies it.
  const keepsStrategy = isStrategyDeclared(workload.object) || past.some(asksToKeepStrategy);
  // A revision that has reached every pod takes the stable one's place, unless it was rejected or does not work.
  const isReplaced =
    formerRevision !== undefined &&
    formerRevision !== known &&
    !wasRejected(state, formerRevision) &&
    (await workload.livePods()).some(isPodReady);
  const stable = isReplaced ? undefined : known;
  const others = past.filter((each) => pinOf(each) !== revision);
  const marks = own ?? {
    ...authorMarks(workload.object, others),
    [Control.change]: describeChange(workload.images(stable ?? formerRevision, revision)),
  };
  const terms = { revision, stable, keepsStrategy, marks };
  const change = creation(policy, type, releaseName(policy, number), terms);
  // The next pass looks for it just after the stored count, and the releases in between may be gone by then.
  const isNext = number === (policy.status?.releaseCount ?? 0) + 1;
  return { ...again(step, [change]), intent: isNext ? undefined : { ...state, releaseCount: number - 1 } };
}
