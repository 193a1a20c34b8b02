import type { BatchReleaseSteps } from '../../activities/batch-release/index.js';
import { formatDuration } from '../../api/core/time.js';
import { counted } from '../../api/core/words.js';
import type { RequestRef } from '../../api/request.js';
import { IN_BATCH, type ReleaseResult, type Stage } from '../../domain/batch-release/result.js';
import { type Ending, Run } from '../run.js';

type ReleaseRun = Run<BatchReleaseSteps>;

/**
 * Releases a workload's new template in batches. A new template, an abort, a retry or a correction can send
 * a release back to an earlier part, so the procedure goes round until the release has completed.
 */
export function batchRelease(request: RequestRef): Promise<Ending> {
  return Run.of<BatchReleaseSteps>(request, async (run) => {
    let result = await run.step('claim', 'Claim and hold the workload');

    while (result.stage !== 'Completed' && result.stage !== 'Gone') {
      while (result.stage === 'Preparing') {
        if (result.idle)
          await wait(
            run,
            result,
            result.waitsFor ?? `Hold the workload: ${result.reason ?? ''}`,
            result.recheckAt,
          );
        result = await run.step('claim', 'Hold the workload, and start if it has a new revision');
      }

      while (IN_BATCH.some((stage) => stage === result.stage)) result = await releaseBatch(run, result);

      while (result.stage === 'Aborting') {
        if (result.idle)
          await run.wait(
            result.waitsFor ?? 'Wait for the pods to return to the stable revision',
            result.recheckAt,
          );
        result = await run.step('rollBack', `Roll back: ${result.message ?? ''}`);
      }
      while (result.stage === 'Aborted') {
        await run.wait('Aborted: wait for a retry or a new template');
        result = await run.step('rollBack', 'Keep the pods on the stable revision');
      }

      while (result.stage === 'Blocked') {
        if (result.reason === 'StandingDown') run.markOverdue();
        await run.wait(`Blocked: ${result.reason ?? ''}`);
        result = await run.step('look', 'Keep the hold, and see whether the release can go on');
      }

      while (result.stage === 'Finalizing') {
        if (result.idle)
          await run.wait(result.waitsFor ?? 'Wait for the workload to finish its update', result.recheckAt);
        result = await run.step('finalise', 'Hand the workload back');
      }
    }
  });
}

/** Raise, wait for readiness, soak, pass the checks, wait for approval. It returns early if the batch loses readiness. */
async function releaseBatch(run: ReleaseRun, start: ReleaseResult): Promise<ReleaseResult> {
  const { batch = 'Batch', pods = 0, replicas = 0 } = start;
  let result = start;
  const isAt = (stage: Stage): boolean => result.stage === stage && result.batch === start.batch;

  if (isAt('Upgrading')) result = await run.step('raise', `${batch}: ${pods} of ${counted(replicas, 'pod')}`);

  while (isAt('Verifying')) {
    if (Date.now() >= (result.deadline ?? Infinity)) {
      result = await run.step('missDeadline', `${batch}: act on its deadline, if it is still not ready`);
    } else {
      await run.wait(
        result.waitsFor ?? `${batch}: wait for ${counted(result.pods ?? pods, 'pod')} to be ready`,
        result.deadline,
        result.recheckAt,
      );
      result = await run.step('verify', `${batch}: see whether it is ready`);
    }
  }

  while (isAt('Soaking')) {
    await wait(run, result, `${batch}: soak for ${formatDuration(result.soak?.ms ?? 0)}`, result.soak?.until);
    result = await run.step('verify', `${batch}: check that it is still ready`);
  }

  while (isAt('Checking')) {
    await wait(run, result, `${batch}: held`);
    result = await run.step('verify', `${batch}: measure again`);
  }

  while (isAt('AwaitingApproval') || isAt('Paused')) {
    const why = result.waitsFor ?? `${batch}: ${isAt('Paused') ? 'paused' : 'wait for approval'}`;
    if (result.idle) await wait(run, result, why, result.recheckAt);
    result = await run.step('verify', `${batch}: see whether it may go on`);
  }

  return isAt('Approved') ? run.step('advance', withResults(`${batch}: done`, result)) : result;
}

/** Measurements can go on for weeks, so a wait with checks keeps its history short. */
function wait(run: ReleaseRun, result: ReleaseResult, summary: string, until = Infinity): Promise<void> {
  const { checks } = result;
  return checks
    ? run.waitLong(withResults(summary, result), Math.min(until, checks.dueAt))
    : run.wait(summary, until);
}

function withResults(summary: string, { checks }: ReleaseResult): string {
  return checks ? `${summary}; ${checks.results}` : summary;
}
