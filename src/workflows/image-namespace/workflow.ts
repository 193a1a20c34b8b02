import type { ImageNamespaceSteps } from '../../activities/image-namespace/index.js';
import type { RequestRef } from '../../api/request.js';
import { Run } from '../run.js';

/** Lives as long as its ImageNamespace: creates the registry namespace, mirrors its health, and removes it. */
export function imageNamespace(object: RequestRef): Promise<void> {
  return Run.of<ImageNamespaceSteps>(object, async (run) => {
    let progress = await run.step('check', 'Check the registry namespace');

    while (progress.stage === 'ToCreate' || progress.stage === 'Watching') {
      if (progress.stage === 'ToCreate') {
        progress = await run.step('create', 'Create the registry namespace');
      } else {
        await run.idle([progress.phase, progress.message].filter(Boolean).join(': '));
        progress = await run.step('check', 'Check the registry namespace');
      }
    }

    while (progress.stage === 'ToDelete' || progress.stage === 'NotDeletable') {
      if (progress.stage === 'NotDeletable') await run.idle(`Wait: ${progress.message ?? ''}`);
      progress = await run.step('remove', 'Delete the registry namespace');
    }

    if (progress.stage === 'ToFinalize') await run.step('finalize', 'Let the ImageNamespace go');
  });
}
