import { counted } from '../../api/core/words.js';
import { pendingOf } from '../../domain/batch-release/pending.js';
import { causeOf } from '../../domain/batch-release/state.js';
import { readState } from '../../domain/batch-release/status.js';
import { OUR_FIELD_MANAGER, owns, writersOf } from '../../domain/core/writers.js';
import { pendingUndo } from '../../domain/release-policy/lifecycle.js';
import { isUndone } from '../../domain/release-policy/revisions.js';
import { describeImages } from '../../domain/workloads/images.js';
import { templateHash } from '../../domain/workloads/replica-sets.js';
import { type Delivery, findDelivery, namesWorkload } from '../delivery.js';
import { type Ending, followDelivery } from '../follow-delivery.js';
import { follow, type FollowOptions, patience } from '../follow.js';
import { findRequest, parseReference } from '../references.js';
import { Session } from '../session.js';
import { policyView } from '../views/release-policy.js';

/** Waits for the template that a workload has now, or else for the request that is named. */
export async function wait(words: string[], options: FollowOptions): Promise<number> {
  const reference = parseReference(words);
  const session = await Session.open(options);
  const request = namesWorkload(reference) ? undefined : await findRequest(session, reference, 'follow');
  const delivery = request && request[0] !== policyView ? undefined : await findDelivery(session, reference);
  if (delivery) return waitForTemplate(session, delivery, options);
  return follow(session, ...(request ?? (await findRequest(session, reference))), options, patience(options));
}

export function waitForTemplate(session: Session, first: Delivery, options: FollowOptions): Promise<number> {
  return followDelivery(session, first, options, patience(options), (latest) => fateOf(first, latest));
}

/** Of the template that was applied at first. It rests on the workload and its pods, so no stale status can pass it. */
export function fateOf(first: Delivery, latest: Delivery): Ending | undefined {
  const { workload, release, policy } = latest;
  const { template } = first.workload.object.spec;
  const images = describeImages(template);
  const { record, phase } = release ? readState(release) : {};
  const isChanged = templateHash(workload.object.spec.template) !== templateHash(template);
  if (!workload.hasCurrentStatus) return undefined;

  const rejection = rejectionOf(latest);
  // A template that has changed to a rejected one was superseded all the same.
  if (rejection && (!isChanged || isWrittenBack(latest)))
    return { phase: 'Rejected', outcome: 'Aborted', message: rejection };
  if (isChanged) {
    const message = `${describeImages(workload.object.spec.template)} has been applied in place of ${images}`;
    return { phase: 'Superseded', outcome: 'Cancelled', message };
  }

  // The last batch has every pod, and can still fail its soak or a check.
  const isJudged = phase === 'Progressing' || (phase === 'Preparing' && policy !== undefined);
  const isAtRest = record?.abort?.done === true && workload.revision === record.stable;
  if ((isJudged && !isAtRest) || (policy && pendingUndo(policy))) return undefined;
  const { replicas, counts, excused } = workload;
  const isOut =
    workload.isUpToDate && workload.hasRolledOut(0, true) && counts.updatedReady + excused >= replicas;
  if (replicas > 0 && !isOut) return undefined;
  const message = replicas > 0 ? `${images} is on all of its ${counted(replicas, 'pod')}` : 'It has no pods';
  return { phase: 'RolledOut', outcome: 'Succeeded', message };
}

/** Also of the template that a rollback has replaced with the stable one, which is what was applied. */
function rejectionOf(delivery: Delivery): string | undefined {
  const { workload, release, policy } = delivery;
  if (
    (release && pendingOf(release) === 'the retry') ||
    (policy && policyView.pending?.(policy) === 'the retry')
  )
    return undefined;
  const { revision } = workload;
  const { record } = release ? readState(release) : {};
  const images = describeImages(workload.object.spec.template);
  if (record?.abort && (isWrittenBack(delivery) || record.abort.rejected === revision))
    return `${record.images?.to ?? images} is rejected, because ${causeOf(record.abort)}`;
  // The marks of a rejection outlast the start of a retry for a moment.
  if (record && !record.abort && record.round !== undefined) return undefined;
  const status = policy?.status ?? {};
  if (!workload.isRejected && status.rejectedRevision !== revision && !isUndone(status, revision))
    return undefined;
  const last = status.history?.find((entry) => entry.revision === revision);
  return `${images} is rejected${last?.outcome === 'Rejected' ? `, because ${last.message}` : ''}`;
}

/** Someone who has applied a template since, and left the stable one, has reverted the change. */
function isWrittenBack({ workload, release }: Delivery): boolean {
  const { abort, stable } = release ? readState(release).record : {};
  const writers = writersOf(workload.object).filter((writer) => owns(writer, 'spec.template'));
  const ours = writers.find(({ manager }) => manager === OUR_FIELD_MANAGER);
  return abort?.wroteBack === true && workload.revision === stable && ours?.time === writers[0]?.time;
}
