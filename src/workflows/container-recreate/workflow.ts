import type { ContainerRecreateSteps } from '../../activities/container-recreate/index.js';
import type { RequestRef } from '../../api/request.js';
import type { InAgentsHands, RecreateResult } from '../../domain/container-recreate/result.js';
import { type Ending, Run } from '../run.js';

type RecreateRun = Run<ContainerRecreateSteps>;

/**
 * Restarts containers of one Pod in place. The node agent does the stopping; this is everything around it.
 * Each step returns where the request stands, so a fresh run falls through to the stage it has reached.
 */
export function containerRecreateRequest(request: RequestRef): Promise<Ending> {
  return Run.of<ContainerRecreateSteps>(request, async (run) => {
    let result = await run.step('admit', 'Admit the request');

    while (result.stage === 'SyncingVolumes') {
      await run.wait(`Let the kubelet sync the volumes of pod ${result.pod}`, result.syncedAt);
      result = await run.step('admit', 'Admit the request');
    }

    while (result.stage === 'AwaitingAgent') {
      await run.wait(`Wait for the agent on ${result.node}`, result.respondBy, result.deadline);
      result = await run.step('follow', `Follow the restart of pod ${result.pod} on ${result.node}`);
    }

    while (result.stage === 'Queued') {
      result = await awaitAgent(run, result, `See whether pod ${result.pod} is free`);
    }

    if (result.stage === 'ToDrain') {
      result = await run.step('drain', `Hold pod ${result.pod} unready`);
    }
    while (result.stage === 'Draining') {
      await run.wait(`Let traffic drain from pod ${result.pod}`, result.drainedAt, result.deadline);
      result = await run.step('follow', 'See whether the drain is over');
    }

    while (result.stage === 'Recreating') {
      result = await awaitAgent(run, result, `Check the containers of pod ${result.pod}`);
    }

    if (result.stage === 'Over' && result.needsRelease) {
      result = await run.step('release', `Release the pod: ${result.message ?? result.outcome}`);
    }
    while (result.stage === 'Over' && result.stopEndsBy !== undefined) {
      await run.wait('Wait for a stop that may be under way', result.stopEndsBy);
      result = await run.step('followStop', 'See whether the stop is over');
    }

    while (result.stage === 'Over' && result.expiresAt !== undefined) {
      await run.wait('Keep the request until its TTL is up', result.expiresAt);
      result = await run.step('expire', 'Delete the request if its TTL is up');
    }

    // Only an edit, such as `kubectl replace`, can send a request back to an earlier stage.
    if (result.stage !== 'Over' && result.stage !== 'Gone') await run.startAfresh();
  });
}

/** Follows the agent until what we wait for changes. We invent no deadline, but we do report a stall. */
async function awaitAgent(run: RecreateRun, start: InAgentsHands, check: string): Promise<RecreateResult> {
  let stallsAt: number | undefined = Date.now() + start.stallsAfterMs;
  let result: RecreateResult = start;
  while (result.stage === start.stage && result.waitingFor === start.waitingFor) {
    await run.wait(`Wait for ${start.waitingFor}`, start.deadline, stallsAt);
    if (stallsAt !== undefined && Date.now() >= stallsAt) {
      result = await run.step('reportStall', 'Warn if there is still no progress', start.waitingFor);
      stallsAt = undefined;
    } else {
      result = await run.step('follow', check);
    }
  }
  return result;
}
