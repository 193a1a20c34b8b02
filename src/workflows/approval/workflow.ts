import type { ApprovalSteps } from '../../activities/approval/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

export function approval(request: RequestRef): Promise<Ending> {
  return Run.of<ApprovalSteps>(request, async (run) => {
    await run.step('judge', 'See whether its step waits for it');
  });
}
