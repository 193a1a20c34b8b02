import type { WorkloadRestartSteps } from '../../activities/workload-restart/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

/** Restarts a workload's pods in place, a few at a time. Each pod's request has a workflow of its own. */
export function workloadRestart(restart: RequestRef): Promise<Ending> {
  return Run.of<WorkloadRestartSteps>(restart, async (run) => {
    let result = await run.step('begin', 'Check the request, and count the pods');
    while (result.stage === 'Pending') {
      await run.waitLong(result.message ?? '', result.until);
      result = await run.step('begin', 'Count the pods if it can start');
    }

    while (result.stage === 'Running') {
      await run.waitLong(result.message ?? '', result.until);
      result = await run.step('advance', 'See which pods are back, and restart the next');
    }

    while (result.stage === 'Settling') {
      result = await run.step('settle', 'Withdraw any open requests');
      if (result.stage === 'Settling') await run.waitLong('Wait for the pods that have begun', result.until);
    }

    while (result.stage === 'Over' && result.until !== undefined) {
      await run.wait('Keep the restart until its TTL is up', result.until);
      result = await run.step('expire', 'Delete the restart if its TTL is up');
    }

    // Only an edit can send a restart back to an earlier stage.
    if (result.stage !== 'Over' && result.stage !== 'Gone') await run.startAfresh();
  });
}
