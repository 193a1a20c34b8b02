import { z } from 'zod';
import { A_PORTION } from './core/amount.js';
import { type ApiResource, clusterScoped, type KubeObject } from './core/meta.js';

/** Marks the CRDs that we installed, which are the only ones we ever update. */
export const MANAGED_BY = { key: 'app.kubernetes.io/managed-by', value: 'sandglass' } as const;

export interface CustomResourceDefinition extends KubeObject {
  spec: { group: string; names: { kind: string }; versions: { name: string }[] };
  status?: { conditions?: { type: string; status: string }[] | null };
}

export type CrdManifest = Omit<CustomResourceDefinition, 'metadata'> & {
  metadata: { name: string; labels: Record<string, string> };
};

export const customResourceDefinitions = clusterScoped<CustomResourceDefinition>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
);

export const int32 = z.int().meta({ format: 'int32' });
export const int64 = z.int().meta({ format: 'int64' });
export const dateTime = z.string().meta({ format: 'date-time' });
export const intOrString = z.union([z.int(), z.string()]).meta({ 'x-kubernetes-int-or-string': true });

export const anyValue = z.unknown().meta({ 'x-kubernetes-preserve-unknown-fields': true });
export const anyFields = z.looseObject({}).meta({ 'x-kubernetes-preserve-unknown-fields': true });
export const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);

/** CEL, and what a user is told if it is false. */
export interface Rule {
  rule: string;
  message: string;
  /** The field to blame, if not the one that has the rule. */
  fieldPath?: string;
}

/**
 * Metadata for a field with these rules. A value that is already stored passes, so that its object still takes a
 * status and a finalizer: before Kubernetes 1.33, the API server's own ratcheting does not cover a status.
 */
export function validatedBy(rules: Rule[]): { 'x-kubernetes-validations': object[] } {
  return {
    'x-kubernetes-validations': rules.map(({ rule, ...rest }) => ({
      rule: `(oldSelf.hasValue() && self == oldSelf.value()) || (${rule})`,
      optionalOldSelf: true,
      ...rest,
    })),
  };
}

/** Read it with `parsePortion`. */
export const portion = intOrString.meta(
  validatedBy([
    {
      rule: "string(self).matches('^ *([0-9]{1,9}|(100|[0-9]{1,2}) *%) *$')",
      message: `must be ${A_PORTION}`,
    },
  ]),
);

/** One of these, in any letter case. Read it with `matchChoice`. */
export function choiceOf(choices: readonly string[]): z.ZodString {
  return z.string().meta({ pattern: `(?i)^ *(${choices.join('|')}) *$` });
}

export interface CrdOptions {
  resource: ApiResource;
  description: string;
  /** Default: the kind, in lower case. */
  singular?: string;
  shortNames?: string[];
  /** Served beside the resource's own version, which is the stored one, with the same schema. */
  otherVersions?: string[];
  spec: z.ZodType;
  isSpecRequired?: boolean;
  /** CEL, over the whole object. */
  rules?: Rule[];
  selectableFields?: string[];
  status: z.ZodType;
  columns: {
    name: string;
    type: 'string' | 'integer' | 'number' | 'date';
    jsonPath: string;
    priority?: number;
  }[];
}

export function defineCrd(options: CrdOptions): CrdManifest {
  const { apiVersion, kind, plural, namespaced } = options.resource;
  const [group = '', stored = ''] = apiVersion.split('/');
  const openAPIV3Schema = {
    type: 'object',
    description: options.description,
    required: options.isSpecRequired ? ['spec'] : undefined,
    'x-kubernetes-validations': options.rules,
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec: structuralSchema(options.spec),
      status: structuralSchema(options.status),
    },
  };
  const age = { name: 'AGE', type: 'date', jsonPath: '.metadata.creationTimestamp' };
  const manifest = {
    apiVersion: customResourceDefinitions.apiVersion,
    kind: customResourceDefinitions.kind,
    metadata: { name: `${plural}.${group}`, labels: { [MANAGED_BY.key]: MANAGED_BY.value } },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: options.singular ?? kind.toLowerCase(),
        shortNames: options.shortNames,
      },
      versions: [...(options.otherVersions ?? []), stored].map((name) => ({
        name,
        served: true,
        storage: name === stored,
        subresources: { status: {} },
        additionalPrinterColumns: [...options.columns, age],
        selectableFields: options.selectableFields?.map((jsonPath) => ({ jsonPath })),
        schema: { openAPIV3Schema },
      })),
    },
  };
  return manifest;
}

/** JSON Schema as Kubernetes takes it, without the limits that zod adds on JavaScript's account. */
function structuralSchema(schema: z.ZodType): object {
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      delete jsonSchema.propertyNames;
      if (jsonSchema.properties) delete jsonSchema.additionalProperties;
    },
  });
}
