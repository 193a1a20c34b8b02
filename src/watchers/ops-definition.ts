import { isDeleting } from '../api/core/meta.js';
import type { OpsDefinition } from '../api/ops-definition/wire.js';
import { opsDefinition } from '../domain/ops-definition/lifecycle.js';
import type { Routes } from './routes.js';

export const opsDefinitionRoutes: Routes<OpsDefinition> = {
  kind: opsDefinition,
  project: (definition) => ({ keys: [], fields: [definition.metadata.generation, isDeleting(definition)] }),
  related: [],
};
