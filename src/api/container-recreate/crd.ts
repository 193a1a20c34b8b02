import { defineCrd } from '../crd.js';
import { specSchema, statusSchema } from './schema.js';
import { containerRecreateRequests, Label } from './wire.js';

export const containerRecreateCrd = defineCrd({
  resource: containerRecreateRequests,
  description: 'Restarts containers of one Pod in place. The Pod keeps its UID, its IP and its volumes.',
  shortNames: ['crr'],
  spec: specSchema,
  status: statusSchema,
  columns: [
    { name: 'PHASE', type: 'string', jsonPath: '.status.phase' },
    { name: 'POD', type: 'string', jsonPath: '.spec.podName' },
    { name: 'NODE', type: 'string', jsonPath: `.metadata.labels.${Label.nodeName.replaceAll('.', '\\.')}` },
    { name: 'OUTCOME', type: 'string', jsonPath: '.status.outcome' },
    { name: 'MESSAGE', type: 'string', jsonPath: '.status.message', priority: 1 },
  ],
});
