import { isDeleting } from '../../api/core/meta.js';
import { type MetricCheck, metricChecks } from '../../api/metric-check/wire.js';
import { type RequestKind, UNSEEN } from '../../api/request.js';
import { rangeOf } from '../checks/judgement.js';
import { currentCondition } from '../conditions.js';
import { standingOf } from './standing.js';

/** Its own workflow only says whether it can be used. The requests that name it do the measuring. */
export const metricCheck: RequestKind<MetricCheck> = {
  resource: metricChecks,
  workflowType: 'metricCheck',
  annotations: [],
  isLongLived: true,
  hasWork: (check) =>
    !isDeleting(check) &&
    (check.status?.observedGeneration !== check.metadata.generation ||
      currentCondition(check)?.type !== 'Ready'),
  targetOf: ({ metadata }) => `MetricCheck/${metadata.name}`,
  standingOf,
  summarise(check) {
    const { reason = 'Pending', message = UNSEEN } = currentCondition(check) ?? {};
    return { title: `Expect ${rangeOf(check.spec)}`, phase: reason, message };
  },
};
