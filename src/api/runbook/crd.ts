import { CONDITION_COLUMNS } from '../conditions.js';
import { defineCrd } from '../crd.js';
import { specSchema, statusSchema } from './schema.js';
import { runbooks } from './wire.js';

export const runbookCrd = defineCrd({
  resource: runbooks,
  description: 'The steps of a maintenance task, which each RunbookRun carries out.',
  spec: specSchema,
  isSpecRequired: true,
  status: statusSchema.meta({ default: {} }),
  columns: [
    { name: 'SCHEDULE', type: 'string', jsonPath: '.spec.schedule.cron' },
    { name: 'NEXT', type: 'string', jsonPath: '.status.nextScheduleTime' },
    ...CONDITION_COLUMNS,
  ],
});
