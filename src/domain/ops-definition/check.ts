import { withoutFinalizer } from '../../api/core/change.js';
import { isDeleting } from '../../api/core/meta.js';
import { DEFINITION_FINALIZER, type OpsDefinition, opsDefinitions } from '../../api/ops-definition/wire.js';
import type { StepResult } from '../../api/request.js';
import type { Decision, StepContext } from '../decision.js';
import { problemOf } from './lifecycle.js';

export type Context = StepContext<OpsDefinition, OpsDefinition, undefined>;

/** Says on the definition whether requests can use it, or lets it go. */
export function check({ object }: Context): Decision<Context, StepResult> {
  if (isDeleting(object))
    return {
      changes: withoutFinalizer(opsDefinitions, object, DEFINITION_FINALIZER),
      result: { stage: 'Gone' },
    };
  const message = problemOf(object);
  const phase = message ? 'Unavailable' : 'Available';
  return {
    state: { ...object, status: { observedGeneration: object.metadata.generation, phase, message } },
    result: { stage: 'Checked', phase, outcome: message ? 'Failed' : 'Succeeded', message },
  };
}
