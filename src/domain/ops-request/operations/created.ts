import type { ObservedState } from '../observed.js';
import { type Outcome, refused } from '../status.js';

const MAX_LABEL_LENGTH = 63;

/** What a request creates is labelled with its name. */
export function checkNameFitsLabel({ request: { metadata } }: ObservedState): Outcome | undefined {
  if (metadata.name.length <= MAX_LABEL_LENGTH) return undefined;
  return refused(
    `metadata.name must be at most ${MAX_LABEL_LENGTH} characters for this type, since it becomes a label`,
  );
}

/** A part of a name, cut so that another part can follow it. */
export function cut(text: string, length: number): string {
  return text.slice(0, length).replace(/(?<![.-])[.-]+$/, '');
}
