import { isDeleting } from '../../api/core/meta.js';
import { standingOf } from '../conditions.js';
import type { RequestKind } from '../../api/request.js';
import { UNSEEN } from '../../api/summary.js';
import { rangeOf } from '../checks/judgement.js';
import { type MetricCheck, metricChecks } from '../../api/metric-check/wire.js';

/** Its own workflow only says whether it can be used. The requests that name it do the measuring. */
export const metricCheck: RequestKind<MetricCheck> = {
  resource: metricChecks,
  workflowType: 'metricCheck',
  annotations: [],
  isLongLived: true,
  hasWork: (check) =>
    !isDeleting(check) &&
    (check.status?.observedGeneration !== check.metadata.generation || standingOf(check)?.is !== 'Ready'),
  targetOf: ({ metadata }) => `MetricCheck/${metadata.name}`,
  summarise(check) {
    const { reason = 'Pending', message = UNSEEN } = standingOf(check) ?? {};
    return { title: `Expect ${rangeOf(check.spec)}`, phase: reason, message };
  },
};
