import type { OpsRequestSteps } from '../../activities/ops-request/index.js';
import type { RequestRef } from '../../api/request.js';
import { milestoneOf, type Progress } from '../../domain/ops-request/progress.js';
import { Run } from '../run.js';

type OpsRun = Run<OpsRequestSteps>;

/**
 * One day-2 operation on a KubeBlocks Cluster. We make a small write, and KubeBlocks' other controllers do the
 * work. Each step returns where the request stands, so a fresh run falls through to the stage it has reached.
 */
export function opsRequest(request: RequestRef): Promise<void> {
  return Run.of<OpsRequestSteps>(request, async (run) => {
    run.unrepeatable.add('call');
    let progress = await run.step('validate', 'Validate the request');

    while (['Valid', 'Queued', 'AwaitingCluster', 'Cleared'].includes(progress.stage)) {
      if (progress.stage === 'Valid') progress = await run.step('queue', 'Take a place in the queue');
      while (progress.stage === 'Queued' || progress.stage === 'AwaitingCluster') {
        await run.wait(`Wait for ${progress.waitingFor ?? ''}`, progress.until);
        progress = await run.step('queue', 'See whether it may start');
      }
      if (progress.stage === 'Cleared') progress = await run.step('snapshot', 'Record the Cluster as it is');
    }

    while (progress.stage === 'Creating') {
      if (progress.waitingFor) await run.wait(`Wait for ${progress.waitingFor}`, progress.until);
      progress = await run.step('write', `Write the ${progress.title ?? 'change'}`);
    }

    while (['Running', 'Calling', 'Acting'].includes(progress.stage)) {
      if (progress.stage === 'Calling') progress = await run.step('call', "Call the database's agent, once");
      else progress = await follow(run, progress);
    }

    if (progress.stage === 'ToCancel')
      progress = await run.step('rollBack', 'Cancel: write the snapshot back');
    while (progress.stage === 'Cancelling') progress = await follow(run, progress);

    while (progress.stage === 'Ended' || (progress.stage === 'Settled' && progress.until !== undefined)) {
      if (progress.stage === 'Ended') {
        progress = await run.step('finish', `Finish as ${progress.outcome ?? ''}: ${progress.message ?? ''}`);
      } else {
        await run.wait('Keep the request until its TTL is up', progress.until);
        progress = await run.step('expire', 'Delete the request if its TTL is up');
      }
    }

    // Only an edit, such as a cancellation that is taken back in time, can send a request to an earlier stage.
    if (progress.stage !== 'Settled' && progress.stage !== 'Gone') await run.startAfresh();
  });
}

/** The timeline has a wait for each pod, or for each tenth of the pods where there are many. */
async function follow(run: OpsRun, progress: Progress): Promise<Progress> {
  const { done = 0, total = 0, waitingFor, until, move } = progress;
  if (move) return run.step('act', move, move);
  const milestone = milestoneOf(progress);
  const count = total > 0 ? ` (${milestone ?? done} of ${total} done)` : '';
  if (waitingFor)
    await run.wait(`Wait for ${milestone === undefined ? waitingFor : 'the next pods'}${count}`, until);
  return run.step(
    'follow',
    `Follow the ${progress.stage === 'Cancelling' ? 'rollback' : 'progress'}${count}`,
  );
}
