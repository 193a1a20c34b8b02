import { defineCrd } from '../crd.js';
import { specSchema, statusSchema } from './schema.js';
import { DEGRADED, staticPodMonitors } from './wire.js';

export const staticPodMonitorCrd = defineCrd({
  resource: staticPodMonitors,
  description: 'Reports the health and the version of one static pod across its nodes.',
  shortNames: ['spm'],
  spec: specSchema,
  isSpecRequired: true,
  status: statusSchema,
  columns: [
    { name: 'READY', type: 'string', jsonPath: '.status.ready' },
    { name: 'DEGRADED', type: 'string', jsonPath: `.status.conditions[?(@.type=="${DEGRADED}")].status` },
    { name: 'VERSION', type: 'string', jsonPath: '.status.versions[0].version' },
    {
      name: 'MESSAGE',
      type: 'string',
      jsonPath: `.status.conditions[?(@.type=="${DEGRADED}")].message`,
      priority: 1,
    },
  ],
});
