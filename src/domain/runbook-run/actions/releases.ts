import { type BatchRelease, batchReleases, Control } from '../../../api/batch-release/wire.js';
import { ON_BEHALF_OF, withAction } from '../../../api/core/audit.js';
import { annotate, type Change, deletions, edit } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { whatExists } from '../../../api/core/names.js';
import { timestamp } from '../../../api/core/time.js';
import type { StepStatus } from '../../../api/runbook-run/schema.js';
import { RUN_LABEL } from '../../../api/runbook-run/wire.js';
import { approval, attemptOf } from '../../batch-release/approval.js';
import { isStalled } from '../../batch-release/condition.js';
import { batchRelease } from '../../batch-release/lifecycle.js';
import { findOpenReleases } from '../../batch-release/neighbours.js';
import { isOwnedByRollout } from '../../batch-release/plan.js';
import { readState } from '../../batch-release/status.js';
import { owningPolicyOf } from '../../release-policy/lifecycle.js';
import { stepsOf } from '../../runbook/plan.js';
import { releaseRequest } from '../../runbook/requests.js';
import { type NamedWorkload, nameOfWorkload, type Works } from '../../runbook/work.js';
import { findCause, withCause } from '../../workloads/cause.js';
import { claimantOf } from '../../workloads/claim.js';
import { loadAsMarked } from '../../workloads/clearing.js';
import { changeTo, containersOf, describeImages, hasImages, setImages } from '../../workloads/images.js';
import type { Workload } from '../../workloads/workload.js';
import { findStep, runbookOf, titleOfStep, workFor } from '../status.js';
import type { Context } from '../steps/context.js';
import { creation, findChild, isProgress, progressOf, withdrawal } from './child.js';
import { type Action, failed, HELD_UP, type Progress, succeeded } from './progress.js';

// The actions on a workload's version.

/** As `sandglass release` does it: the release holds the workload, and only then do its images change. */
export const release: Action<Works['release']> = async (step, entry, spec) => {
  const workload = await findWorkload(step, spec.workloadRef);
  if ('message' in workload) return workload;
  const images = new Map(Object.entries(spec.images));
  const request = await findChild(step, entry, batchReleases, () => prepare(step, entry, spec, workload));
  if (isProgress(request)) return request;
  entry.workload = undefined;

  const { record, condition } = readState(request);
  const progress = progressOf(batchRelease, request, entry);
  const hasThem = hasImages(workload.object, images);
  const isWaiting = record.revision === undefined && !record.abort && !hasThem;
  if (progress.outcome === 'Succeeded' && !hasThem)
    return failed('Superseded', 'another version has taken its place');
  if (progress.outcome) return progress;
  if (entry.stop) {
    const aborting = annotate(batchReleases, request, { [Control.abort]: 'true' });
    return { ...progress, changes: isWaiting ? withdrawal(entry, batchReleases, request) : aborting };
  }
  if (condition && isStalled(condition))
    return failed('RequestFailed', `BatchRelease ${request.metadata.name}: ${condition.message}`);
  const isHeld =
    condition?.reason === 'WaitingForNewRevision' &&
    claimantOf(workload.object)?.uid === request.metadata.uid;
  const mayChange =
    isWaiting && isHeld && hasImages(workload.object, new Map(Object.entries(entry.formerImages ?? {})));
  if (isWaiting && isHeld && !mayChange) return failed('Superseded', 'another version has taken its place');
  return mayChange ? { ...progress, changes: withImages(workload, images) } : progress;
};

async function prepare(
  step: Context,
  entry: StepStatus,
  spec: Works['release'],
  workload: Workload,
): Promise<Change | Progress> {
  const title = nameOfWorkload(spec.workloadRef);
  const images = new Map(Object.entries(spec.images));
  const present = new Map(containersOf(workload.object).map(({ name, image = '' }) => [name, image]));
  const policy = owningPolicyOf(workload.object);
  if (policy)
    return failed(
      'InvalidStep',
      `${title} is under ReleasePolicy ${policy}, which releases any new template. Use a promote step`,
    );
  const unknown = [...images.keys()].find((name) => !present.has(name));
  if (unknown !== undefined)
    return failed(
      'InvalidStep',
      `release.images: ${title} has no container ${unknown}; ${whatExists([...present.keys()], unknown)}`,
    );

  entry.workload = title;
  const [open] = await openReleases(step, workload);
  const others = releasingSteps(step, title);
  const botched = others.find(
    ({ target, phase, request }) =>
      target !== entry.target && request && (phase === 'Failed' || phase === 'Skipped'),
  );
  if (botched) return failed('RequestFailed', `step ${titleOfStep(botched)} has failed to release ${title}`);
  // Whichever has begun goes first, or else the earliest.
  const running = others.filter(({ phase }) => phase === 'Running');
  const ahead = running.find(({ request, isUndo }) => request ?? isUndo) ?? running[0] ?? entry;
  if (ahead !== entry)
    return { message: `waiting for step ${titleOfStep(ahead)}, which releases ${title} too` };
  if (open) return clearing(step, open);
  const hasThem = hasImages(workload.object, images);
  const isRolledOut = workload.hasCurrentStatus && workload.formerRevision === undefined;
  if (hasThem && isRolledOut) return succeeded(`${title} already runs ${[...images.values()].join(', ')}`);
  // A release would start on the version that is there, and not on ours.
  if (!isRolledOut && !(hasThem && workload.hasCurrentStatus))
    return {
      message: `waiting until every pod of ${title} has its present template`,
      reason: workload.isHeld ? HELD_UP : undefined,
    };

  const former = hasThem ? workload.templateOf(workload.formerRevision)?.spec : undefined;
  const before = former
    ? new Map(
        [...former.containers, ...(former.initContainers ?? [])].map(({ name, image = '' }) => [name, image]),
      )
    : present;
  entry.formerImages = Object.fromEntries([...before].filter(([name]) => images.has(name)));
  return creation(step, entry, releaseRequest(spec, changeTo(workload.object, images)));
}

/** As `sandglass undo` does it: the images before, by the workload's own strategy. */
export const undoRelease: Action<Works['release']> = async (step, entry, spec) => {
  const { formerImages } = findStep(step.state, { step: entry.name, target: entry.target ?? '' }) ?? {};
  if (!formerImages) return succeeded('the step had changed nothing');
  const workload = await findWorkload(step, spec.workloadRef);
  if ('message' in workload) return workload;
  const [title, former] = [nameOfWorkload(spec.workloadRef), new Map(Object.entries(formerImages))];
  const waiting = {
    message: `${title} returns to ${[...former.values()].join(', ')}`,
    label: `take ${title} back`,
  };
  if (entry.stop) return failed('Stopped', waiting.message);
  entry.workload = title;

  const [open] = await openReleases(step, workload);
  if (open && !isOwn(step, open)) return clearing(step, open);
  if (!hasImages(workload.object, former)) {
    if (!hasImages(workload.object, new Map(Object.entries(spec.images))))
      return failed(
        'Superseded',
        `${title} has had another version since: ${describeImages(workload.object.spec.template)}`,
      );
    return { ...waiting, changes: withImages(workload, former) };
  }
  if (open) {
    // Any other ends by itself, now that its template is the stable one.
    const { record, phase } = readState(open);
    const restsForEver = phase !== 'Finalizing' && (record.abort?.wroteBack ?? record.stable === undefined);
    return restsForEver ? clearing(step, open) : waiting;
  }
  if (!workload.hasCurrentStatus) return waiting;
  const resuming = workload.isHeld && !owningPolicyOf(workload.object) ? workload.promote() : [];
  if (step.needs(resuming)) return { ...waiting, changes: resuming };
  if (workload.isUpToDate && workload.hasRolledOut(0, true))
    return succeeded(`${title} is back on ${[...former.values()].join(', ')}`);
  const cause = await findCause(step.observed.reader, workload, [], step.now);
  return {
    ...waiting,
    message: withCause(waiting.message, cause?.isFailing ? cause.description : undefined),
  };
};

/** It approves only the attempt that is open when the step begins, and never a version that comes later. */
export const promote: Action<Works['promote']> = async (step, entry, { workloadRef }) => {
  const { object: run, state, observed, now } = step;
  const title = nameOfWorkload(workloadRef);
  entry.workload = title;
  if (!entry.request) {
    const workload = await findWorkload(step, workloadRef);
    if ('message' in workload) return workload;
    const [open] = await openReleases(step, workload);
    if (!open) return failed('NoRelease', `${title} has no open release`);
    entry.request = {
      apiVersion: batchReleases.apiVersion,
      kind: batchReleases.kind,
      name: open.metadata.name,
    };
  }
  const { name } = entry.request;
  const found = await observed.reader.find(batchReleases, { namespace: run.metadata.namespace, name });
  if (!found) return failed('NoRelease', `BatchRelease ${name} is gone`);
  const { record, phase, condition } = readState(found);
  const { annotations = {} } = found.metadata;
  if (isOwnedByRollout(found) || condition?.reason === 'WaitingForNewRevision')
    return failed(
      'NoRelease',
      `BatchRelease ${name} ${isOwnedByRollout(found) ? 'belongs to a Rollout' : 'has no version under way'}`,
    );
  const { requester } = state;
  const mayBeAuthor = requester === undefined || annotations[ON_BEHALF_OF] === requester;
  if (annotations[Control.access]?.includes('denyRequester') && mayBeAuthor)
    return failed(
      'Refused',
      `the policy of ${title} has denyRequester, so the run must be started by someone who has not changed the template`,
    );

  if (record.revision !== undefined) entry.revision ??= attemptOf(record);
  if ((entry.revision ?? attemptOf(record)) !== attemptOf(record))
    return failed('Superseded', `BatchRelease ${name} has started again, and that attempt is not approved`);
  const approved = approval(record, found.spec?.releasePlan.batches?.length ?? 0);
  const isApproved = annotations[Control.approved] === approved;
  const progress = progressOf(batchRelease, found, entry);
  if (progress.outcome) return progress;
  if (entry.stop && !isApproved) return failed('Stopped', `BatchRelease ${name} was not approved`);
  if (entry.stop)
    return { ...progress, changes: annotate(batchReleases, found, { [Control.abort]: 'true' }) };
  if (phase !== 'Progressing' || record.abort) return progress;
  // Until it has seen our approval, it still says that it waits for one.
  const quiet =
    condition?.reason === 'WaitingForApproval'
      ? { reason: undefined, message: `waiting for BatchRelease ${name}` }
      : {};
  if (isApproved) return { ...progress, ...quiet };
  const action = {
    verb: 'promote',
    by: state.requester,
    at: timestamp(now),
    detail: `all batches, by run ${run.metadata.name}`,
  };
  return {
    ...progress,
    ...quiet,
    changes: annotate(batchReleases, found, { [Control.approved]: approved, ...withAction(found, action) }),
  };
};

/** For the releases that failed steps have left open. One with no version would hold its workload for ever. */
export async function closeReleases({ object, state, observed }: Context): Promise<Change[]> {
  const { namespace, uid } = object.metadata;
  const releases = stepsOf(runbookOf(state)).some((step) => step.release ?? step.undo?.release);
  const own = releases
    ? await observed.reader.list(batchReleases, { namespace, labels: { [RUN_LABEL]: uid } })
    : [];
  return own
    .filter((left) => !batchRelease.summarise(left).outcome)
    .flatMap((left) => {
      if (readState(left).condition?.reason === 'WaitingForNewRevision')
        return deletions(batchReleases, [left]);
      return state.stop?.verb === 'abort' ? annotate(batchReleases, left, { [Control.abort]: 'true' }) : [];
    });
}

export async function findWorkload(step: Context, named: NamedWorkload): Promise<Workload | Progress> {
  const {
    object: { metadata },
    observed: { reader },
    now,
  } = step;
  const object = await reader.find(named.type.resource, { namespace: metadata.namespace, name: named.name });
  if (!object) return failed('WorkloadNotFound', `${nameOfWorkload(named)} does not exist`);
  return loadAsMarked(named.type, object, { reader, claimant: metadata, now });
}

function openReleases({ observed }: Context, { resource, object }: Workload): Promise<BatchRelease[]> {
  const { namespace, name } = object.metadata;
  return findOpenReleases(observed.reader, { namespace, name, resource, object });
}

/** Several targets may name one workload. */
function releasingSteps({ state }: Context, title: string): StepStatus[] {
  return (state.steps ?? []).filter((each) => {
    const work = workFor(state, each) ?? workFor(state, { ...each, isUndo: false });
    return work?.do === 'release' && nameOfWorkload(work.spec.workloadRef) === title;
  });
}

/** One of the run's own is left from a failed attempt, and goes. Anyone else's is waited for. */
function clearing(step: Context, open: BatchRelease): Progress {
  const message = `waiting for the end of BatchRelease ${open.metadata.name}`;
  if (!isOwn(step, open)) return { message, reason: readState(open).record.abort ? HELD_UP : undefined };
  return { message, changes: isDeleting(open) ? [] : deletions(batchReleases, [open]) };
}

function isOwn({ object }: Context, { metadata }: BatchRelease): boolean {
  return metadata.labels?.[RUN_LABEL] === object.metadata.uid;
}

function withImages({ resource, object }: Workload, images: Map<string, string>): Change[] {
  return edit(resource, object, (copy) => setImages(copy, images));
}
