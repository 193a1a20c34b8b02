import { type KubeObject, refOf } from '../../src/api/core/meta.js';
import { workflowIdOf } from '../../src/api/request.js';
import type { Fixture } from '../support/fixture.js';
import { RequestRun } from '../support/time-skipping.js';

/** Makes the running operator do whole passes, so that a test can tell what they did not write. */
export async function runPasses({ temporal }: Fixture, object: KubeObject, count = 1): Promise<void> {
  const workflowId = workflowIdOf({ kind: object.kind!, ...refOf(object) });
  const run = new RequestRun(temporal.workflow.getHandle(workflowId));
  for (let pass = 0; pass < count; pass++) await run.wake();
}
