import { type BatchRelease, batchReleases } from '../../api/batch-release/wire.js';
import { type ApiResource, isDeleting, type KubeObject } from '../../api/core/meta.js';
import { WORKLOADS } from '../../api/workloads.js';
import { asksToRetry } from '../../domain/batch-release/controls.js';
import { isOwnedByRollout } from '../../domain/batch-release/plan.js';
import { readState } from '../../domain/batch-release/status.js';
import { owningPolicyOf } from '../../domain/release-policy/lifecycle.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import { hasImages } from '../../domain/workloads/images.js';
import { ExitCode } from '../exit-code.js';
import { follow, isTimeout, patience, showDryRun } from '../follow.js';
import { parseReference, resourcesNamed } from '../references.js';
import { Session } from '../session.js';
import { printData } from '../terminal/data.js';
import { printNote } from '../terminal/text.js';
import { releaseView } from '../views/batch-release.js';
import { workloadOf } from '../views/release-verbs.js';
import type { Judge } from '../views/view.js';
import { loadTarget, openReleasesOf } from '../workloads.js';
import { type Images, imagesFor, releaseFor, type ReleaseOptions } from './release-plan.js';
import { finishReplanning, isRolledOut, start, takeOver } from './release-start.js';

/** Holds a workload, changes its images, and follows the release to its end. It is safe to run again. */
export async function release(words: string[], options: ReleaseOptions): Promise<number> {
  const { kind, name } = parseReference(words, 'deployment');
  const candidates = resourcesNamed(kind, WORKLOADS);
  const session = await Session.open(options);
  const [resource, workload] = await session.get(candidates, name);
  const policy = owningPolicyOf(workload);
  if (policy !== undefined)
    throw new Error(
      `${resource.kind} ${name} is under policy/${policy}, which releases any new template. Change its manifest`,
    );
  const images = imagesFor(workload, options);
  const manifest = await releaseFor(session, resource, workload, options);
  if (options.dryRun) return showDryRun(manifest, options);

  const signal = patience(options);
  const context = { session, wanted: manifest as BatchRelease, images, style: options.style, signal };
  const following = (taken: BatchRelease): Promise<number> =>
    follow(session, releaseView, taken, options, signal, judgeOf(session, images));
  const needsNone = (): number => {
    printNote(`${resource.kind} ${name} already runs ${[...images.values()].join(', ')}`);
    if (options.output) printData(null, options.output);
    return ExitCode.done;
  };

  const target = await loadTarget(session.kube, resource, workload);
  const existing = await openRelease(session, resource, workload);
  if (hasImages(workload, images)) {
    if (isRolledOut(target) && !(existing && isBusy(existing))) return needsNone();
    if (!existing) return following(await session.submit(batchReleases, manifest));
    printNote(`Attaching to release/${existing.metadata.name}, which has this version`);
    return following(await finishReplanning(context, existing));
  }

  let taken: BatchRelease | undefined;
  try {
    if (existing) printNote(`Taking over release/${existing.metadata.name}`);
    taken = await (existing ? takeOver(context, existing) : start(context, target));
  } catch (error) {
    if (!signal.aborted || isTimeout(signal)) throw error;
    printNote(`Interrupted before ${resource.kind} ${name} was changed`);
    return ExitCode.interrupted;
  }
  return taken ? following(taken) : needsNone();
}

/** The one that has the workload, or is about to. */
async function openRelease(
  session: Session,
  resource: ApiResource,
  workload: KubeObject,
): Promise<BatchRelease | undefined> {
  const open = await openReleasesOf(session, resource, workload.metadata.name);
  const found = open.find(({ metadata }) => metadata.uid === claimantOf(workload)?.uid) ?? open[0];
  if (!found) return undefined;
  const name = `release/${found.metadata.name}`;
  if (isOwnedByRollout(found)) throw new Error(`${name} has this workload, and belongs to a Rollout`);
  if (isDeleting(found)) throw new Error(`${name} has this workload, and is still being deleted`);
  return found;
}

/** Moving or judging pods. */
function isBusy(open: BatchRelease): boolean {
  const { phase, record } = readState(open);
  return phase !== 'Preparing' && !record.abort?.done;
}

/** A release can serve several versions in turn, and this command answers for its own. */
function judgeOf({ kube }: Session, images: Images): Judge<BatchRelease> {
  return async (latest, view) => {
    const state = readState(latest);
    const { record, phase } = state;
    if (record.abort && asksToRetry(state, latest)) return { ...view, outcome: undefined };
    const workload = await workloadOf(latest, kube);
    if (!workload) return view;
    if (hasImages(workload.object, images)) {
      if (phase === 'Completed')
        return view.phase === 'RolledBack' ? { ...view, outcome: 'Succeeded' } : view;
      const isAboutIt =
        workload.hasCurrentStatus && workload.revision === (record.abort?.rejected ?? record.revision);
      if (!isAboutIt) return { ...view, outcome: undefined };
      return view.phase === 'DeadlineExceeded' ? { ...view, outcome: 'Failed' } : view;
    }
    const isGoingBack =
      record.abort?.wroteBack === true || workload.revision === record.stable || !workload.hasCurrentStatus;
    if (isGoingBack || (phase === 'Completed' && view.outcome !== 'Succeeded')) return view;
    return {
      ...view,
      phase: 'Superseded',
      outcome: 'Cancelled',
      message: 'Another version has taken its place',
      notes: [],
      timer: undefined,
    };
  };
}
