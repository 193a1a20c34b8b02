import { CONDITION_COLUMNS } from '../conditions.js';
import { defineCrd, validatedBy } from '../crd.js';
import { WORKLOAD_NAME_FIELD } from '../workload-ref.js';
import { specSchema, statusSchema } from './schema.js';
import { SPEC_RULES } from './validation.js';
import { releasePolicies } from './wire.js';

/** Leaves room in a label for the number of a release. */
const MAX_NAME_LENGTH = 52;

export const releasePolicyCrd = defineCrd({
  resource: releasePolicies,
  description: 'Releases every new template of one workload in batches.',
  spec: specSchema.meta(validatedBy(SPEC_RULES)),
  isSpecRequired: true,
  rules: [
    {
      rule: `size(self.metadata.name) <= ${MAX_NAME_LENGTH}`,
      message: `metadata.name must have at most ${MAX_NAME_LENGTH} characters`,
    },
    {
      rule: 'self.spec.workloadRef == oldSelf.spec.workloadRef',
      message: 'spec.workloadRef cannot change; make a policy for the other workload',
    },
  ],
  selectableFields: [`.${WORKLOAD_NAME_FIELD}`],
  status: statusSchema.meta({ default: {} }),
  columns: [
    { name: 'WORKLOAD', type: 'string', jsonPath: '.spec.workloadRef.name' },
    { name: 'STABLE', type: 'string', jsonPath: '.status.stableRevision' },
    { name: 'RELEASE', type: 'string', jsonPath: '.status.activeRelease' },
    ...CONDITION_COLUMNS,
  ],
});
