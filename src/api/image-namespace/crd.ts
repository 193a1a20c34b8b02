import { defineCrd } from '../crd.js';
import { registrySpecSchema, registryStatusSchema, specSchema, statusSchema } from './schema.js';
import { imageNamespaces, registryNamespaces } from './wire.js';

export const imageNamespaceCrds = [
  defineCrd({
    resource: imageNamespaces,
    description: 'Gives a project one namespace in the image registry.',
    shortNames: ['imn'],
    spec: specSchema.meta({ default: {} }),
    status: statusSchema,
    rules: [
      {
        rule: "self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')",
        message: 'metadata.name must be a DNS label: up to 63 lower-case letters, digits and dashes',
      },
      {
        rule: "!has(self.spec) || !has(self.spec.name) || self.spec.name in ['', self.metadata.name]",
        message: 'spec.name must be empty, or equal to metadata.name',
      },
    ],
    selectableFields: ['.spec.tenantID'],
    columns: [
      { name: 'TENANT', type: 'string', jsonPath: '.spec.tenantID' },
      { name: 'PHASE', type: 'string', jsonPath: '.status.phase' },
      { name: 'REASON', type: 'string', jsonPath: '.status.reason' },
    ],
  }),
  defineCrd({
    resource: registryNamespaces,
    description: 'The record of one namespace in the image registry.',
    singular: 'registrynamespace',
    shortNames: ['rns'],
    spec: registrySpecSchema.meta({ default: {} }),
    status: registryStatusSchema,
    selectableFields: ['.spec.tenantID', '.spec.name'],
    columns: [
      { name: 'NAMESPACE', type: 'string', jsonPath: '.spec.name' },
      { name: 'TENANT', type: 'string', jsonPath: '.spec.tenantID' },
      { name: 'VISIBILITY', type: 'string', jsonPath: '.spec.visibility' },
      { name: 'REPOSITORIES', type: 'integer', jsonPath: '.status.repoCount' },
    ],
  }),
];
