import type { OpsDefinitionSteps } from '../../activities/ops-definition/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

/** One run for each version of an OpsDefinition. */
export function opsDefinition(definition: RequestRef): Promise<Ending> {
  return Run.of<OpsDefinitionSteps>(definition, async (run) => {
    await run.step('check', 'Check its preconditions and its schema');
  });
}
