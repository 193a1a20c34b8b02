import { asMarkdown, cutToBytes, type Memo } from './request.js';

// What the Temporal UI says of a request. Its first screen has only the input and the result, so those say it too.

const MAX_TEXT_BYTES = 400;
/** Temporal takes 400 once it is encoded as JSON. */
const MAX_SUMMARY_BYTES = 160;

export interface Description {
  title?: string;
  target?: string;
  change?: string;
  by?: string;
  reason?: string;
}

/** Users choose these texts, and the cache and every history keep them. */
export function clipped(text: string | undefined): string | undefined {
  return text && cutToBytes(text, MAX_TEXT_BYTES);
}

export function descriptionOf(memo: Memo, target?: string): Description {
  const { title, change, reason, requestedBy, onBehalfOf, isVerified } = memo;
  // Only the creator's name is verified, so it stays beside the name that it gives.
  const names = [onBehalfOf, requestedBy].filter(Boolean).join(' via ');
  const by = names ? `${names}${isVerified ? '' : ' (unverified)'}` : undefined;
  return { title, target, change, by, reason };
}

/** One line of Markdown. */
export function summaryOf({ title, target, change, by }: Description): string {
  const parts = [title, target, change, by && `by ${by}`].filter(Boolean);
  return cutToBytes(asMarkdown(parts.join(' · ')), MAX_SUMMARY_BYTES);
}

/** A paragraph of Markdown for each field that has a value. */
export function detailsOf(fields: Record<string, string | undefined>): string {
  return Object.entries(fields)
    .flatMap(([label, text]) => (text ? `**${label}:** ${asMarkdown(text)}` : []))
    .join('\n\n');
}
