import { CONDITION_COLUMNS } from '../conditions.js';
import { defineCrd } from '../crd.js';
import { specSchema, statusSchema } from './schema.js';
import { approvals, RUN_FIELD } from './wire.js';

export const approvalCrd = defineCrd({
  resource: approvals,
  description: "One person's decision on a step of a RunbookRun that waits for approval.",
  spec: specSchema,
  isSpecRequired: true,
  rules: [{ rule: 'self.spec == oldSelf.spec', message: 'an Approval cannot change; create another' }],
  selectableFields: [`.${RUN_FIELD}`],
  status: statusSchema.meta({ default: {} }),
  columns: [
    { name: 'RUN', type: 'string', jsonPath: '.spec.run' },
    { name: 'STEP', type: 'string', jsonPath: '.spec.step' },
    { name: 'DECISION', type: 'string', jsonPath: '.spec.decision' },
    { name: 'BY', type: 'string', jsonPath: '.spec.by' },
    ...CONDITION_COLUMNS.filter(({ name }) => name !== 'READY'),
  ],
});
