import { defineCrd } from '../crd.js';
import { specSchema, statusSchema } from './schema.js';
import { batchReleases } from './wire.js';

export const batchReleaseCrd = defineCrd({
  resource: batchReleases,
  description: "Releases a workload's new template to its pods in batches.",
  otherVersions: ['v1alpha1'],
  spec: specSchema,
  status: statusSchema,
  columns: [
    { name: 'KIND', type: 'string', jsonPath: '.spec.workloadRef.kind' },
    { name: 'PHASE', type: 'string', jsonPath: '.status.phase' },
    { name: 'BATCH', type: 'integer', jsonPath: '.status.canaryStatus.currentBatch' },
    { name: 'BATCH-STATE', type: 'string', jsonPath: '.status.canaryStatus.batchState' },
    { name: 'REASON', type: 'string', jsonPath: '.status.conditions[?(@.type=="Progressing")].reason' },
    { name: 'OUTCOME', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ended")].reason' },
    { name: 'MESSAGE', type: 'string', jsonPath: '.status.message', priority: 1 },
  ],
});
