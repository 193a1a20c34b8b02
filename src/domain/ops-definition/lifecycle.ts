import { hasFinalizer, isDeleting } from '../../api/core/meta.js';
import { DEFINITION_FINALIZER, type OpsDefinition, opsDefinitions } from '../../api/ops-definition/wire.js';
import type { RequestKind } from '../../api/request.js';
import { parseTemplate } from './go-template/parse.js';
import { compileSchema } from './parameters.js';
import { standingOf } from './standing.js';

export const opsDefinition: RequestKind<OpsDefinition> = {
  resource: opsDefinitions,
  workflowType: 'opsDefinition',
  annotations: [],
  isLongLived: true,
  hasWork: (definition) =>
    isDeleting(definition)
      ? hasFinalizer(definition, DEFINITION_FINALIZER)
      : !hasFinalizer(definition, DEFINITION_FINALIZER) ||
        definition.status?.observedGeneration !== definition.metadata.generation ||
        definition.status?.message !== problemOf(definition),
  targetOf: ({ metadata }) => `OpsDefinition/${metadata.name}`,
  standingOf,
  summarise: ({ status }) => ({
    title: 'Check a definition',
    phase: status?.phase ?? 'Pending',
    message: status?.message,
  }),
};

/** Why no request can use it, if none can. */
export function problemOf({ spec }: OpsDefinition): string | undefined {
  let field = 'spec';
  try {
    for (const [index, { rule }] of (spec.preConditions ?? []).entries()) {
      field = `spec.preConditions[${index}].rule.expression`;
      parseTemplate(rule?.expression ?? '');
    }
    field = 'spec.parametersSchema.openAPIV3Schema';
    compileSchema(spec.parametersSchema?.openAPIV3Schema ?? {});
    return undefined;
  } catch (error) {
    return `${field}: ${error instanceof Error ? error.message : String(error)}`;
  }
}
