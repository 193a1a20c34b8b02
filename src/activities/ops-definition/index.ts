import { isDeleting } from '../../api/core/meta.js';
import { DEFINITION_FINALIZER, type OpsDefinition } from '../../api/ops-definition/wire.js';
import type { StepResult } from '../../api/request.js';
import { problemOf } from '../../domain/ops-definition/lifecycle.js';
import { addFinalizer, removeFinalizer } from '../../kube/finalizers.js';
import type { ActivityContext } from '../engine/context.js';

/** Says on the definition whether requests can use it, or lets it go. */
async function check(context: ActivityContext<OpsDefinition>): Promise<StepResult> {
  const { kube, resource } = context;
  const found = await context.read();
  if (!found) return { stage: 'Gone' };
  if (isDeleting(found)) {
    await removeFinalizer(kube, resource, found, DEFINITION_FINALIZER);
    return { stage: 'Gone' };
  }

  const definition = await addFinalizer(kube, resource, found, DEFINITION_FINALIZER);
  const message = problemOf(definition);
  const phase = message ? 'Unavailable' : 'Available';
  if (message) await context.recordEvent({ type: 'Warning', reason: phase, message });
  await kube.setStatus(resource, definition, {
    observedGeneration: definition.metadata.generation,
    phase,
    message,
  });
  return { stage: 'Checked', phase, outcome: message ? 'Failed' : 'Succeeded', message };
}

export const opsDefinitionSteps = { check };

export type OpsDefinitionSteps = typeof opsDefinitionSteps;
