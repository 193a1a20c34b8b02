import type { RunbookSteps } from '../../activities/runbook/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

/** Lives as long as its Runbook. Its schedule is a timer here, which a fresh run works out again from the status. */
export function runbook(request: RequestRef): Promise<Ending> {
  return Run.of<RunbookSteps>(request, async (run) => {
    let result = await run.step('serve', 'Check the runbook');
    while (result.stage === 'Serving') {
      await run.waitLong(result.message ?? '', result.until);
      result = await run.step('serve', 'Start a run if one is due, and prune the old ones');
    }
  });
}
