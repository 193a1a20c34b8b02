import { type BatchRelease, Control } from '../../api/batch-release/wire.js';
import { timestamp } from '../../api/core/time.js';
import type { Status } from '../../api/release-policy/wire.js';
import { isStalled } from '../batch-release/condition.js';
import { batchRelease } from '../batch-release/lifecycle.js';
import { pinOf } from '../batch-release/pin.js';
import { causeOf } from '../batch-release/state.js';
import { readState } from '../batch-release/status.js';
import type { Condition } from '../conditions.js';
import { causeIn, withCause } from '../workloads/cause.js';
import type { Images } from '../workloads/images.js';
import { numberOf } from './release.js';
import { advanceTo, enter, forgive } from './revisions.js';

// What a policy's releases mean for its status.

/** Each of a release's reasons would cost the policy a step, so only those that a person may act on are passed on. */
const WORTH_REPEATING = [
  'WaitingForApproval',
  'WaitingForPods',
  'WaitingForWindow',
  'Paused',
  'PodFailing',
  'CheckFailing',
  'PrometheusUnreachable',
  'SmokeTestFailing',
  'RouteClaimed',
  'RouteNotAccepted',
  'Aborting',
];

/** Takes in what one release has come to. Call it for each, from the oldest on. */
export function noteRelease(status: Status, release: BatchRelease, now: number): void {
  const { phase, condition, record } = readState(release);
  const { name } = release.metadata;
  const revision = pinOf(release) ?? '';
  // Its end may be news only while the status does not know of a later one.
  const isLatest = name === status.activeRelease || numberOf(name) > (status.releaseCount ?? 0);
  if (!isLatest) return;
  status.releaseCount = Math.max(status.releaseCount ?? 0, numberOf(name));
  status.activeRelease = phase === 'Completed' ? undefined : name;
  if (record.stable !== undefined) advanceTo(status, record.stable);

  const known = status.history?.find((entry) => entry.release === name);
  const note = (outcome: string, message: string): void => {
    const time = outcome === known?.outcome ? known.time : timestamp(now);
    const { change } = batchRelease.summarise(release);
    enter(status, { release: name, revision, outcome, message, change, time });
  };
  if (record.abort) {
    status.rejectedRevision = revision;
    note('Rejected', causeOf(record.abort));
  } else if (phase === 'Preparing' || phase === 'Progressing') {
    status.rejectedRevision = undefined;
    forgive(status, record.revision);
  } else if (phase === 'Completed' && condition) {
    if (condition.reason === 'Promoted') {
      forgive(status, revision);
      advanceTo(status, revision);
    }
    if (condition.reason === 'Promoted' || !known) note(condition.reason, condition.message);
  }
}

export function conditionDuring(release: BatchRelease): Condition {
  const { phase, batch, condition, record } = readState(release);
  const title = `Release ${release.metadata.name}`;
  if (condition?.reason === 'Aborted') {
    const { abort, images } = record;
    // A revert to the template that the rollback has written back would change nothing.
    const way = abort?.wroteBack
      ? `Revert the change and delete release ${release.metadata.name}`
      : undefined;
    return rejection(pinOf(release) ?? '', images, abort && causeOf(abort), way);
  }
  if (condition && isStalled(condition))
    return { type: 'Stalled', reason: condition.reason, message: `${title}: ${condition.message}` };
  const count = release.spec?.releasePlan.batches?.length ?? 0;
  const where = {
    Preparing: 'starting',
    Progressing: `at batch ${batch + 1}/${count}`,
    Finalizing: 'finishing',
    Completed: 'over',
  };
  const message = `${title} is ${record.abort && phase !== 'Finalizing' ? 'rolling back' : where[phase]}`;
  const reason = WORTH_REPEATING.find((each) => each === condition?.reason) ?? 'Releasing';
  const cause = reason === 'WaitingForWindow' ? condition?.message : causeIn(condition?.message ?? '');
  return { type: 'Reconciling', reason, message: withCause(message, cause) };
}

export function rejection(
  revision: string,
  images?: Images,
  cause = 'its release was aborted',
  revert = 'Revert the change',
): Condition {
  const message =
    `Revision ${revision}${images?.to ? ` (${images.to})` : ''} is rejected, because ${cause}. ` +
    `What was applied and what runs differ: the pods have ${images?.from ?? 'the stable revision'}. ` +
    `${revert}, apply a fix, or set ${Control.retry} to a new value`;
  return { type: 'Stalled', reason: 'Rejected', message };
}
