import { CONDITION_COLUMNS } from '../conditions.js';
import { defineCrd } from '../crd.js';
import { specSchema, statusSchema } from './schema.js';
import { metricChecks } from './wire.js';

export const metricCheckCrd = defineCrd({
  resource: metricChecks,
  description: 'A Prometheus query, and the range in which its result lets a request go on.',
  spec: specSchema,
  isSpecRequired: true,
  rules: [
    { rule: 'has(self.spec.min) || has(self.spec.max)', message: 'spec.min or spec.max is required' },
    {
      rule: '!has(self.spec.min) || !has(self.spec.max) || self.spec.min <= self.spec.max',
      message: 'spec.min must not be above spec.max',
    },
  ],
  status: statusSchema.meta({ default: {} }),
  columns: [
    { name: 'MIN', type: 'number', jsonPath: '.spec.min' },
    { name: 'MAX', type: 'number', jsonPath: '.spec.max' },
    ...CONDITION_COLUMNS,
  ],
});
