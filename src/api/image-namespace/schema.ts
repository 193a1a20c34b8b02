import { z } from 'zod';
import { dateTime, defineCrd, int32 } from '../crd.js';
import { imageNamespaces, registryNamespaces } from './wire.js';

/** With a default, as `spec` has too, so that leaving either out is no way round the rule. */
const immutable = (): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .max(253)
    .optional()
    .meta({
      default: '',
      'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'is immutable' }],
    });

export const specSchema = z.object({
  name: z.string().max(63).optional().describe('If set, the same as metadata.name.'),
  tenantID: immutable(),
  displayName: z.string().optional(),
  finalizers: z.array(z.string()).optional(),
});

export const statusSchema = z.object({
  phase: z
    .string()
    .optional()
    .describe('Pending, Available, Locked, Failed or Terminating. Empty means Pending.'),
  message: z.string().optional().describe('A short label.'),
  reason: z.string().optional().describe('The explanation.'),
  lastTransitionTime: dateTime.nullable().optional(),
});

export const registrySpecSchema = z.object({
  name: immutable(),
  tenantID: immutable(),
  displayName: z.string().optional(),
  visibility: z.enum(['Public', 'Private']).optional().meta({ default: 'Private' }),
});

export const registryStatusSchema = z.object({ locked: z.boolean().optional(), repoCount: int32.optional() });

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
