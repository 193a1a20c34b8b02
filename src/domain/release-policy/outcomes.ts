import { type BatchRelease, Control } from '../../api/batch-release/wire.js';
import { timestamp } from '../../api/core/time.js';
import { OUTCOMES_KEPT, type Status } from '../../api/release-policy/wire.js';
import { isStalled } from '../batch-release/condition.js';
import { pinOf } from '../batch-release/pin.js';
import { readState } from '../batch-release/status.js';
import type { Condition } from '../conditions.js';
import { causeIn, withCause } from '../workloads/cause.js';
import { numberOf } from './release.js';

// What a policy's releases mean for its status.

/** Each of a release's reasons would cost the policy a step, so only those that a person may act on are passed on. */
const WORTH_REPEATING = [
  'WaitingForApproval',
  'WaitingForPods',
  'Paused',
  'PodFailing',
  'CheckFailing',
  'PrometheusUnreachable',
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
  status.stableRevision = record.stable ?? status.stableRevision;

  const history = status.history ?? [];
  const known = history.find((entry) => entry.release === name)?.outcome;
  const enter = (outcome: string, message: string): void => {
    if (outcome === known) return;
    const entry = { release: name, revision, outcome, message, time: timestamp(now) };
    status.history = [entry, ...history.filter((each) => each.release !== name)].slice(0, OUTCOMES_KEPT);
  };
  if (record.abort) {
    status.rejectedRevision = revision;
    enter('Rejected', record.abort.cause);
  } else if (phase === 'Preparing' || phase === 'Progressing') {
    status.rejectedRevision = undefined;
  } else if (phase === 'Completed' && condition) {
    if (condition.reason === 'Promoted') status.stableRevision = revision;
    if (condition.reason === 'Promoted' || known === undefined) enter(condition.reason, condition.message);
  }
}

/** Whether the last that is known of this revision is its rejection. */
export function wasRejected({ history }: Status, revision: string | undefined): boolean {
  return history?.find((entry) => entry.revision === revision)?.outcome === 'Rejected';
}

export function conditionDuring(release: BatchRelease): Condition {
  const { phase, batch, condition, record } = readState(release);
  const title = `Release ${release.metadata.name}`;
  if (condition?.reason === 'Aborted') return rejection(pinOf(release) ?? '', record.abort?.cause);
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
  return { type: 'Reconciling', reason, message: withCause(message, causeIn(condition?.message ?? '')) };
}

export function rejection(revision: string, cause = 'its release was aborted'): Condition {
  const message = `Revision ${revision} is rejected, because ${cause}. Change the template, or set ${Control.retry} to a new value`;
  return { type: 'Stalled', reason: 'Rejected', message };
}
