import type { MetricCheckSteps } from '../../activities/metric-check/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

/** One run for each version of a MetricCheck, until Prometheus accepts it. */
export function metricCheck(check: RequestRef): Promise<Ending> {
  return Run.of<MetricCheckSteps>(check, async (run) => {
    let result = await run.step('vet', 'Try the query');
    while (result.stage === 'Unusable') {
      await run.waitLong(`Wait: ${result.message ?? ''}`, result.until);
      result = await run.step('vet', 'Try the query again');
    }
  });
}
