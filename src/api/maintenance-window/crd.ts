import { CONDITION_COLUMNS } from '../conditions.js';
import { defineCrd } from '../crd.js';
import { specSchema, statusSchema } from './schema.js';
import { maintenanceWindows } from './wire.js';

export const maintenanceWindowCrd = defineCrd({
  resource: maintenanceWindows,
  description: 'The times at which a step of a runbook, or a batch of a release, may start.',
  spec: specSchema,
  isSpecRequired: true,
  status: statusSchema.meta({ default: {} }),
  columns: [...CONDITION_COLUMNS, { name: 'UNTIL', type: 'string', jsonPath: '.status.nextChange' }],
});
