import type { OpsRequestSteps } from '../../activities/ops-request/index.js';
import type { RequestRef } from '../../api/request.js';
import { milestoneOf, type OpsResult } from '../../domain/ops-request/result.js';
import { type Ending, Run } from '../run.js';

type OpsRun = Run<OpsRequestSteps>;

/**
 * One day-2 operation on a KubeBlocks Cluster. We make a small write, and KubeBlocks' other controllers do the
 * work. Each step returns where the request stands, so a fresh run falls through to the stage it has reached.
 */
export function opsRequest(request: RequestRef): Promise<Ending> {
  return Run.of<OpsRequestSteps>(request, async (run) => {
    run.unrepeatable.add('call');
    let result = await run.step('validate', 'Validate the request, and start it if its turn has come');

    while (['Valid', 'Queued', 'AwaitingCluster', 'Cleared'].includes(result.stage)) {
      if (result.stage === 'Valid') result = await run.step('queue', 'Take a place in the queue');
      while (result.stage === 'Queued' || result.stage === 'AwaitingCluster') {
        await run.wait(`Wait for ${result.waitingFor ?? ''}`, result.until);
        result = await run.step('queue', 'See whether it may start');
      }
      if (result.stage === 'Cleared') result = await run.step('snapshot', 'Record the Cluster as it is');
    }

    while (result.stage === 'Creating') {
      if (result.waitingFor) await run.wait(`Wait for ${result.waitingFor}`, result.until);
      result = await run.step('write', `Write the ${result.title ?? 'change'}`);
    }

    while (['Running', 'Calling', 'Acting'].includes(result.stage)) {
      if (result.stage === 'Calling') result = await run.step('call', "Call the database's agent, once");
      else result = await follow(run, result);
    }

    if (result.stage === 'ToCancel') result = await run.step('rollBack', 'Cancel: write the snapshot back');
    while (result.stage === 'Cancelling') result = await follow(run, result);

    while (result.stage === 'Ended' || (result.stage === 'Settled' && result.until !== undefined)) {
      if (result.stage === 'Ended') {
        result = await run.step('finish', `Finish as ${result.outcome ?? ''}: ${result.message ?? ''}`);
      } else {
        await run.wait('Keep the request until its TTL is up', result.until);
        result = await run.step('expire', 'Delete the request if its TTL is up');
      }
    }

    // Only an edit, such as a cancellation that is taken back in time, can send a request to an earlier stage.
    if (result.stage !== 'Settled' && result.stage !== 'Gone') await run.startAfresh();
  });
}

/** The timeline has a wait for each pod, or for each tenth of the pods where there are many. */
async function follow(run: OpsRun, result: OpsResult): Promise<OpsResult> {
  const { done = 0, total = 0, waitingFor, until, move } = result;
  if (move) return run.step('act', move, move);
  const milestone = milestoneOf(result);
  const count = total > 0 ? ` (${milestone ?? done} of ${total} done)` : '';
  const awaited = waitingFor && (milestone === undefined ? waitingFor : 'the next pods');
  if (awaited) await run.wait(`Wait for ${awaited}${count}`, until);
  const summary = `Follow the ${result.stage === 'Cancelling' ? 'rollback' : 'progress'}${count}`;
  return run.step('follow', awaited && result.continues ? `${summary}: ${awaited}` : summary);
}
