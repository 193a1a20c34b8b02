import type { WorkloadRestartSteps } from '../../activities/workload-restart/index.js';
import type { RequestRef } from '../../api/request.js';
import { Run } from '../run.js';

/** Restarts a workload's pods in place, a few at a time. Each pod's request has a workflow of its own. */
export function workloadRestart(restart: RequestRef): Promise<void> {
  return Run.of<WorkloadRestartSteps>(restart, async (run) => {
    let progress = await run.step('begin', 'Check the request, and count the pods');
    while (progress.stage === 'Pending') {
      await run.idle(progress.message ?? '', progress.until);
      progress = await run.step('begin', 'Count the pods if it can start');
    }

    while (progress.stage === 'Running') {
      await run.idle(progress.message ?? '', progress.until);
      progress = await run.step('advance', 'See which pods are back, and restart the next');
    }

    while (progress.stage === 'Settling') {
      progress = await run.step('settle', 'Withdraw any open requests');
      if (progress.stage === 'Settling') await run.idle('Wait for the pods that have begun', progress.until);
    }

    while (progress.stage === 'Over' && progress.until !== undefined) {
      await run.wait('Keep the restart until its TTL is up', progress.until);
      progress = await run.step('expire', 'Delete the restart if its TTL is up');
    }

    // Only an edit can send a restart back to an earlier stage.
    if (progress.stage !== 'Over' && progress.stage !== 'Gone') await run.startAfresh();
  });
}
