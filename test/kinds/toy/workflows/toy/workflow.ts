import type { toySteps } from '../../activities/toy/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

export function toy(request: RequestRef): Promise<Ending> {
  return Run.of<typeof toySteps>(request, async (run) => {
    await run.step('play', 'Play its sound');
  });
}
