import type { ReleasePolicySteps } from '../../activities/release-policy/index.js';
import type { RequestRef } from '../../api/request.js';
import { Run } from '../run.js';

/** Lives as long as its ReleasePolicy. Each release that it starts has a workflow of its own. */
export function releasePolicy(policy: RequestRef): Promise<void> {
  return Run.of<ReleasePolicySteps>(policy, async (run) => {
    let progress = await run.step('govern', 'Take the workload under the policy');

    while (progress.stage === 'Governing') {
      await run.idle(progress.message ?? '', progress.until);
      progress = await run.step('govern', 'Follow the release, or start one for a new revision');
    }

    while (progress.stage === 'Retiring') {
      if (progress.message) await run.idle(progress.message, progress.until);
      progress = await run.step('retire', 'Hand the workload back');
    }
  });
}
