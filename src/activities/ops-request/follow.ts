import { formatDuration } from '../../api/core/time.js';
import type { Cluster } from '../../api/ops-request/kubeblocks.js';
import type { OpsRequest, Status } from '../../api/ops-request/wire.js';
import { fewOf } from '../../domain/events.js';
import { assess, type Assessment } from '../../domain/ops-request/assessment.js';
import { diagnose } from '../../domain/ops-request/cause.js';
import { dialectOf } from '../../domain/ops-request/dialect.js';
import { timesOutAt } from '../../domain/ops-request/lifecycle.js';
import { milestoneOf, type Progress } from '../../domain/ops-request/progress.js';
import {
  aborted,
  cancelFailed,
  cancelled,
  type Ending,
  failed,
  succeeded,
  WAITING,
  withWait,
} from '../../domain/ops-request/status.js';
import { untilChanged } from '../../kube/until-changed.js';
import { listRequests, repairQueue, storedQueue } from './queue.js';
import { during, type Job, stageOf } from './step.js';
import type { Context } from './subject.js';
import { applyFor, isToCancel, timedOut } from './write.js';

const STAY_AT_MOST_MS = 60_000;
const STAY_IF_QUIET_MS = 20_000;
const LOOK_EVERY_MS = 1000;
/** How long a timeout waits for writes that belong together. */
const TIME_TO_GET_THROUGH_MS = 60_000;
const AFTER_TIMEOUT = 'Its change stands, and KubeBlocks carries on with it';

/**
 * Brings the progress up to date, and ends the request once there is a verdict. With many pods the step stays
 * until the next tenth is done, so that the timeline has a row for each tenth and not three for each pod.
 */
export async function follow(context: Context): Promise<Progress> {
  const startedAt = performance.now();
  const seen: { cluster?: Cluster; first?: Progress; done?: number; movedAt: number } = {
    movedAt: startedAt,
  };
  for (;;) {
    const now = Math.round(context.now + performance.now() - startedAt);
    const progress = await during({ ...context, now }, ['Running', 'Cancelling'], (job) => {
      seen.cluster = job.scene.cluster;
      return look(job);
    });
    seen.first ??= progress;
    if (progress.done !== seen.done) Object.assign(seen, { done: progress.done, movedAt: performance.now() });

    const milestone = milestoneOf(progress);
    if (!progress.waitingFor || !seen.cluster || milestone === undefined) return progress;
    if (performance.now() - seen.movedAt > STAY_IF_QUIET_MS) return progress;
    if (milestone !== milestoneOf(seen.first) || performance.now() - startedAt > STAY_AT_MOST_MS) {
      return { ...progress, waitingFor: undefined };
    }
    await untilChanged(context.kube, dialectOf(context.resource).clusters, seen.cluster, LOOK_EVERY_MS);
  }
}

/** Makes the move of this summary if it is still the one that is due, and then looks again. */
export async function act(context: Context, summary: string): Promise<Progress> {
  const progress = await during(context, ['Running', 'Cancelling'], async ({ subject, scene, operation }) => {
    const { move, isMidway } = await operation.track(scene);
    const isDue = move?.summary === summary && scene.now < timeoutOf(subject.request, isMidway);
    const refusal = isDue ? await applyFor(subject, move.changes) : undefined;
    return refusal ? subject.end(failed(`${summary}: ${refusal}`)) : { stage: stageOf(subject.request) };
  });
  const isOpen = progress.stage === 'Running' || progress.stage === 'Cancelling';
  return isOpen ? during(context, ['Running', 'Cancelling'], look) : progress;
}

function timeoutOf(request: OpsRequest, isMidway = false): number {
  return (timesOutAt(request) ?? Infinity) + (isMidway ? TIME_TO_GET_THROUGH_MS : 0);
}

async function look(job: Job): Promise<Progress> {
  const { subject, scene, operation } = job;
  const { context } = subject;
  if (!scene.isCancelling && (await isToCancel(job))) return { stage: 'ToCancel' };
  const limitAt = scene.startedAt + (operation.timeLimitMs ?? Infinity);
  const timeout = aborted(`${timedOut(job)}. ${operation.afterTimeout ?? AFTER_TIMEOUT}`);

  // A verdict comes first, since we may only be late to see it. But a timeout fires even if nothing can be read.
  const tracking = await operation.track(scene).catch((error: unknown) => {
    if (scene.now < timeoutOf(subject.request)) throw error;
  });
  if (!tracking) return subject.end(timeout);
  const timeoutAt = timeoutOf(subject.request, tracking.isMidway);
  const assessment = assess(scene, tracking);
  const { verdict, done, total, waitingFor, recheckAt = Infinity } = assessment;
  const warnings = (tracking.warnings ?? []).map((warning) => ({ type: 'Warning' as const, ...warning }));
  for (const event of fewOf(warnings)) await context.recordEvent(event);
  const stating = (wait?: string): Status =>
    withWait(assessment.status, scene.dialect.waiting, wait, scene.now);
  if (verdict && !tracking.move) return subject.end(endingOf(job, verdict), stating());

  const diagnosis = tracking.move ? undefined : await diagnose(scene, tracking, assessment);
  // An item speaks for itself, and has Events of its own.
  const wait = diagnosis?.cause ? `${waitingFor}: ${diagnosis.cause}` : tracking.waitingFor;
  const status = stating(wait);
  if (scene.now >= timeoutAt) return subject.end(timeout, status);
  if (scene.now >= limitAt) {
    const limit = formatDuration(operation.timeLimitMs ?? 0);
    return subject.end(failed(`Not done after ${limit}: still waiting for ${wait ?? waitingFor}`), status);
  }

  await subject.save(status);
  if (
    operation.lane &&
    !storedQueue(scene.cluster)?.some(({ name, inQueue }) => name === subject.name && !inQueue)
  ) {
    await repairQueue(context, scene.cluster, await listRequests(context));
  }
  if (tracking.move)
    return { stage: scene.isCancelling ? 'Cancelling' : 'Acting', move: tracking.move.summary, done, total };
  if ((await operation.calls?.(scene))?.length) return { stage: 'Calling' };
  if (wait) await context.recordEvent({ type: 'Normal', reason: 'Waiting', message: WAITING + wait });
  const until = Math.min(timeoutAt, limitAt, recheckAt, diagnosis?.recheckAt ?? Infinity);
  return {
    stage: stageOf(subject.request),
    done,
    total,
    waitingFor,
    until: until < Infinity ? until : undefined,
  };
}

function endingOf({ scene }: Job, { failure }: NonNullable<Assessment['verdict']>): Ending {
  if (!scene.isCancelling)
    return failure ? failed(failure) : succeeded(`Done on Cluster ${scene.clusterName}`);
  return failure
    ? cancelFailed(`The rollback has failed: ${failure}`)
    : cancelled('Cancelled, and rolled back');
}
