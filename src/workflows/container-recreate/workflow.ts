import type { ContainerRecreateSteps } from '../../activities/container-recreate/index.js';
import type { RequestRef } from '../../api/request.js';
import type { InAgentsHands, Progress } from '../../domain/container-recreate/progress.js';
import { Run } from '../run.js';

type RecreateRun = Run<ContainerRecreateSteps>;

/**
 * Restarts containers of one Pod in place. The node agent does the stopping; this is everything around it.
 * Each step returns where the request stands, so a fresh run falls through to the stage it has reached.
 */
export function containerRecreateRequest(request: RequestRef): Promise<void> {
  return Run.of<ContainerRecreateSteps>(request, async (run) => {
    let progress = await run.step('admit', 'Admit the request');

    while (progress.stage === 'SyncingVolumes') {
      await run.wait(`Let the kubelet sync the volumes of pod ${progress.pod}`, progress.syncedAt);
      progress = await run.step('admit', 'Admit the request');
    }

    while (progress.stage === 'AwaitingAgent') {
      await run.wait(`Wait for the agent on ${progress.node}`, progress.respondBy, progress.deadline);
      progress = await run.step('follow', 'See whether the agent has taken it');
    }

    while (progress.stage === 'Queued') {
      progress = await awaitAgent(run, progress, `See whether pod ${progress.pod} is free`);
    }

    if (progress.stage === 'ToDrain') {
      progress = await run.step('drain', `Hold pod ${progress.pod} unready`);
    }
    while (progress.stage === 'Draining') {
      await run.wait(`Let traffic drain from pod ${progress.pod}`, progress.drainedAt, progress.deadline);
      progress = await run.step('follow', 'See whether the drain is over');
    }

    while (progress.stage === 'Recreating') {
      progress = await awaitAgent(run, progress, `Check the containers of pod ${progress.pod}`);
    }

    if (progress.stage === 'Over' && progress.needsRelease) {
      progress = await run.step('release', `Release the pod: ${progress.message ?? progress.outcome}`);
    }
    while (progress.stage === 'Over' && progress.stopEndsBy !== undefined) {
      await run.wait('Wait for a stop that may be under way', progress.stopEndsBy);
      progress = await run.step('followStop', 'See whether the stop is over');
    }

    while (progress.stage === 'Over' && progress.expiresAt !== undefined) {
      await run.wait('Keep the request until its TTL is up', progress.expiresAt);
      progress = await run.step('expire', 'Delete the request if its TTL is up');
    }

    // Only an edit, such as `kubectl replace`, can send a request back to an earlier stage.
    if (progress.stage !== 'Over' && progress.stage !== 'Gone') await run.startAfresh();
  });
}

/** Follows the agent until what we wait for changes. We invent no deadline, but we do report a stall. */
async function awaitAgent(run: RecreateRun, start: InAgentsHands, check: string): Promise<Progress> {
  let stallsAt: number | undefined = Date.now() + start.stallsAfterMs;
  let progress: Progress = start;
  while (progress.stage === start.stage && progress.waitingFor === start.waitingFor) {
    await run.wait(`Wait for ${start.waitingFor}`, start.deadline, stallsAt);
    if (stallsAt !== undefined && Date.now() >= stallsAt) {
      progress = await run.step('reportStall', 'Warn if there is still no progress', start.waitingFor);
      stallsAt = undefined;
    } else {
      progress = await run.step('follow', check);
    }
  }
  return progress;
}
