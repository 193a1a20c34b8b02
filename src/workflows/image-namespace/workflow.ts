import type { ImageNamespaceSteps } from '../../activities/image-namespace/index.js';
import type { RequestRef } from '../../api/request.js';
import { type Ending, Run } from '../run.js';

/** Lives as long as its ImageNamespace: creates the registry namespace, mirrors its health, and removes it. */
export function imageNamespace(object: RequestRef): Promise<Ending> {
  return Run.of<ImageNamespaceSteps>(object, async (run) => {
    let result = await run.step('check', 'Check the registry namespace');

    while (result.stage === 'ToCreate' || result.stage === 'Watching') {
      if (result.stage === 'ToCreate') {
        result = await run.step('create', 'Create the registry namespace');
      } else {
        await run.waitLong([result.phase, result.message].filter(Boolean).join(': '));
        result = await run.step('check', 'Check the registry namespace');
      }
    }

    while (result.stage === 'ToDelete' || result.stage === 'NotDeletable') {
      if (result.stage === 'NotDeletable') await run.waitLong(`Wait: ${result.message ?? ''}`);
      result = await run.step('remove', 'Delete the registry namespace');
    }

    if (result.stage === 'ToFinalize') await run.step('finalize', 'Let the ImageNamespace go');
  });
}
