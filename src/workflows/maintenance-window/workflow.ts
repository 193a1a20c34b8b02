import type { MaintenanceWindowSteps } from '../../activities/maintenance-window/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

/** Lives as long as its MaintenanceWindow, and draws its openings on the timeline. */
export function maintenanceWindow(window: RequestRef): Promise<Ending> {
  return Run.of<MaintenanceWindowSteps>(window, async (run) => {
    let result = await run.step('show', 'See whether it is open');
    while (result.stage === 'Showing') {
      await run.waitLong(result.message ?? '', result.until);
      result = await run.step('show', 'See whether it is open');
    }
  });
}
