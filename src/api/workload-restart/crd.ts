import { CONDITION_COLUMNS } from '../conditions.js';
import { defineCrd } from '../crd.js';
import { WORKLOAD_NAME_FIELD } from '../workload-ref.js';
import { specSchema, statusSchema } from './schema.js';
import { workloadRestarts } from './wire.js';

export const workloadRestartCrd = defineCrd({
  resource: workloadRestarts,
  description: 'Restarts containers of every pod of one workload in place, a few pods at a time.',
  shortNames: ['wr'],
  spec: specSchema,
  isSpecRequired: true,
  rules: [
    {
      rule: 'self.spec.workloadRef == oldSelf.spec.workloadRef',
      message: 'spec.workloadRef cannot change; create another restart',
    },
    {
      rule: 'has(self.spec.containers) == has(oldSelf.spec.containers) && (!has(self.spec.containers) || self.spec.containers == oldSelf.spec.containers)',
      message: 'spec.containers cannot change; create another restart',
    },
    {
      rule: "string(self.spec.maxUnavailable).matches('^ *[1-9][0-9]{0,8} *%? *$')",
      message: 'spec.maxUnavailable must be a number from 1, or a percentage such as 10%',
    },
  ],
  selectableFields: [`.${WORKLOAD_NAME_FIELD}`, '.status.phase'],
  status: statusSchema.meta({ default: {} }),
  columns: [
    { name: 'WORKLOAD', type: 'string', jsonPath: '.spec.workloadRef.name' },
    { name: 'PHASE', type: 'string', jsonPath: '.status.phase' },
    { name: 'RESTARTED', type: 'integer', jsonPath: '.status.restarted' },
    { name: 'TOTAL', type: 'integer', jsonPath: '.status.total' },
    ...CONDITION_COLUMNS.filter(({ name }) => name !== 'READY'),
    { name: 'OUTCOME', type: 'string', jsonPath: '.status.outcome' },
  ],
});
