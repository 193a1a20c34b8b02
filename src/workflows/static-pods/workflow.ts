import type { StaticPodSteps } from '../../activities/static-pods/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

/** Lives as long as its object. Each allowance and grace period is a timer, and between them it sleeps. */
export function staticPodState(target: RequestRef): Promise<Ending> {
  return Run.of<StaticPodSteps>(target, async (run) => {
    for (;;) {
      const { stage, phase = '', message, until } = await run.step('check', 'Check the static pods');
      if (stage === 'Gone') return;
      await run.waitLong(message ? `${phase}: ${message}` : phase, until);
    }
  });
}
