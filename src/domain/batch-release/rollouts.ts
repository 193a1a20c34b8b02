import { ROLLOUTS_WEBHOOK } from '../../api/batch-release/wire.js';
import type { Reader } from '../../api/core/change.js';
import { mutatingWebhooks } from '../../api/core/objects.js';
import type { Settings } from '../../api/settings.js';

/** Whether BatchReleases are left to the controller of Kruise Rollouts. */
export async function defersToRollouts(reader: Reader, { kruiseRollouts }: Settings): Promise<boolean> {
  if (kruiseRollouts !== 'defer') return false;
  return (await reader.find(mutatingWebhooks, { name: ROLLOUTS_WEBHOOK })) !== undefined;
}
