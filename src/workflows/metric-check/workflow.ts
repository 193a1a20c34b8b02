import type { MetricCheckSteps } from '../../activities/metric-check/index.js';
import type { RequestRef } from '../../api/request.js';
import { Run } from '../run.js';

/** One run for each version of a MetricCheck, until Prometheus accepts it. */
export function metricCheck(check: RequestRef): Promise<void> {
  return Run.of<MetricCheckSteps>(check, async (run) => {
    let result = await run.step('vet', 'Try the query');
    while (result.stage === 'Unusable') {
      await run.waitLong(`Wait: ${result.message ?? ''}`, result.until);
      result = await run.step('vet', 'Try the query again');
    }
  });
}
