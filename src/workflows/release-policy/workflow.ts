import type { ReleasePolicySteps } from '../../activities/release-policy/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

/** Lives as long as its ReleasePolicy. Each release that it starts has a workflow of its own. */
export function releasePolicy(policy: RequestRef): Promise<Ending> {
  return Run.of<ReleasePolicySteps>(policy, async (run) => {
    let result = await run.step('govern', 'Take the workload under the policy');

    while (result.stage === 'Governing') {
      await run.waitLong(result.message ?? '', result.until);
      result = await run.step('govern', 'Follow the release, or start one for a new revision');
    }

    while (result.stage === 'Retiring') {
      if (result.message) await run.waitLong(result.message, result.until);
      result = await run.step('retire', 'Hand the workload back');
    }
  });
}
