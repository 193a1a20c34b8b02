import type { Job } from '../../api/core/objects.js';

/** `undefined` while it runs. */
export function jobOutcome({ status }: Job): 'Complete' | 'Failed' | undefined {
  return (['Complete', 'Failed'] as const).find((outcome) =>
    status?.conditions?.some(({ type, status: holds }) => type === outcome && holds === 'True'),
  );
}
