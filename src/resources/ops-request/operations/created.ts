import type { Scene } from '../scene.js';
import { type Ending, refused } from '../status.js';

const MAX_LABEL_LENGTH = 63;

/** What a request creates is labelled with its name. */
export function checkNameFitsLabel({ request: { metadata } }: Scene): Ending | undefined {
  if (metadata.name.length <= MAX_LABEL_LENGTH) return undefined;
  return refused(
    `metadata.name must be at most ${MAX_LABEL_LENGTH} characters for this type, since it becomes a label`,
  );
}
