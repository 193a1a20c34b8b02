import type { BatchReleaseSteps } from '../../activities/batch-release/index.js';
import type { Progress, Stage } from '../../domain/batch-release/progress.js';
import { formatDuration } from '../../api/core/time.js';
import type { RequestRef } from '../../api/request.js';
import { Run } from '../run.js';

type ReleaseRun = Run<BatchReleaseSteps>;

const IN_BATCH: readonly Stage[] = [
  'Upgrading',
  'Verifying',
  'Soaking',
  'Checking',
  'AwaitingApproval',
  'Paused',
  'Approved',
];

/**
 * Releases a workload's new template in batches. A new template, an abort, a retry or a correction can send
 * a release back to an earlier part, so the procedure goes round until the release has completed.
 */
export function batchRelease(request: RequestRef): Promise<void> {
  return Run.of<BatchReleaseSteps>(request, async (run) => {
    let progress = await run.step('claim', 'Claim and hold the workload');

    while (progress.stage !== 'Completed' && progress.stage !== 'Gone') {
      while (progress.stage === 'Preparing') {
        if (progress.idle) await wait(run, progress, `Hold the workload: ${progress.reason ?? ''}`);
        progress = await run.step('claim', 'Hold the workload, and start if it has a new revision');
      }

      while (IN_BATCH.includes(progress.stage)) progress = await releaseBatch(run, progress);

      while (progress.stage === 'Aborting') {
        if (progress.idle)
          await run.wait('Wait for the pods to return to the stable revision', progress.recheckAt);
        progress = await run.step('rollBack', `Roll back: ${progress.message ?? ''}`);
      }
      while (progress.stage === 'Aborted') {
        await run.wait('Aborted: wait for a retry or a new template');
        progress = await run.step('rollBack', 'Keep the pods on the stable revision');
      }

      while (progress.stage === 'Blocked') {
        await run.wait(`Blocked: ${progress.reason ?? ''}`);
        if (progress.reason === 'StandingDown') run.noteOutage();
        progress = await run.step('look', 'Keep the hold, and see whether the release can go on');
      }

      while (progress.stage === 'Finalizing') {
        if (progress.idle) await run.wait('Wait for the workload to finish its update', progress.recheckAt);
        progress = await run.step('finalise', 'Hand the workload back');
      }
    }
  });
}

/** Raise, wait for readiness, soak, pass the checks, wait for approval. It returns early if the batch loses readiness. */
async function releaseBatch(run: ReleaseRun, start: Progress): Promise<Progress> {
  const { batch = 'Batch', pods = 0, replicas = 0 } = start;
  let progress = start;
  const isAt = (stage: Stage): boolean => progress.stage === stage && progress.batch === start.batch;

  if (isAt('Upgrading')) progress = await run.step('raise', `${batch}: ${pods} of ${replicas} pods`);

  while (isAt('Verifying')) {
    if (Date.now() >= (progress.deadline ?? Infinity)) {
      progress = await run.step('missDeadline', `${batch}: act on its deadline, if it is still not ready`);
    } else {
      await run.wait(
        `${batch}: wait for ${progress.pods ?? pods} pods to be ready`,
        progress.deadline,
        progress.recheckAt,
      );
      progress = await run.step('verify', `${batch}: see whether it is ready`);
    }
  }

  while (isAt('Soaking')) {
    await wait(
      run,
      progress,
      `${batch}: soak for ${formatDuration(progress.soak?.ms ?? 0)}`,
      progress.soak?.until,
    );
    progress = await run.step('verify', `${batch}: check that it is still ready`);
  }

  while (isAt('Checking')) {
    await wait(run, progress, `${batch}: held`);
    progress = await run.step('verify', `${batch}: measure again`);
  }

  while (isAt('AwaitingApproval') || isAt('Paused')) {
    if (progress.idle)
      await wait(run, progress, `${batch}: ${isAt('Paused') ? 'paused' : 'wait for approval'}`);
    progress = await run.step('verify', `${batch}: see whether it may go on`);
  }

  return isAt('Approved') ? run.step('advance', withResults(`${batch}: done`, progress)) : progress;
}

/** Measurements can go on for weeks, so a wait with checks keeps its history short. */
function wait(run: ReleaseRun, progress: Progress, summary: string, until = Infinity): Promise<void> {
  const { checks } = progress;
  return checks
    ? run.idle(withResults(summary, progress), Math.min(until, checks.dueAt))
    : run.wait(summary, until);
}

function withResults(summary: string, { checks }: Progress): string {
  return checks ? `${summary}; ${checks.results}` : summary;
}
