import { CONDITION_COLUMNS } from '../conditions.js';
import { defineCrd } from '../crd.js';
import { specSchema, statusSchema } from './schema.js';
import { RUNBOOK_FIELD, runbookRuns } from './wire.js';

export const runbookRunCrd = defineCrd({
  resource: runbookRuns,
  description: 'Carries out a Runbook once.',
  spec: specSchema,
  isSpecRequired: true,
  rules: [
    {
      rule: 'self.spec.runbook == oldSelf.spec.runbook',
      message: 'spec.runbook cannot change; create another run',
    },
  ],
  selectableFields: [`.${RUNBOOK_FIELD}`, '.status.phase'],
  status: statusSchema.meta({ default: {} }),
  columns: [
    { name: 'RUNBOOK', type: 'string', jsonPath: '.spec.runbook' },
    { name: 'PHASE', type: 'string', jsonPath: '.status.phase' },
    ...CONDITION_COLUMNS.filter(({ name }) => name !== 'READY'),
    { name: 'OUTCOME', type: 'string', jsonPath: '.status.outcome' },
  ],
});
