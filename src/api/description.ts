import { asMarkdown, cutToBytes, type Memo } from './request.js';

// What the Temporal UI says of a request. Its first screen has only the input and the result, so those say it too.

const MAX_TEXT_BYTES = 400;
/** Temporal takes 400 once it is encoded as JSON. */
const MAX_SUMMARY_BYTES = 160;
/** The UI sends Markdown in the address of a frame, and proxies commonly refuse one of over 8 KB. */
const MAX_LINKS = 20;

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

/**
 * Markdown to follow the details, which are the one place where the UI shows a link of ours. `labels` are by
 * workflow ID. Its frames come from the UI's own root, so a relative link needs no configured address.
 */
export function linksTo(labels: ReadonlyMap<string, string>, temporalNamespace: string): string {
  const items = [...labels].slice(-MAX_LINKS).map(([workflowId, label]) => {
    const path = ['namespaces', temporalNamespace, 'workflows', workflowId].map(encodeURIComponent);
    return `- [${asMarkdown(label)}](./${path.join('/')})`;
  });
  const which = labels.size > MAX_LINKS ? `the last ${MAX_LINKS} of its ${labels.size}` : 'its';
  return items.length > 0 ? `\n\n**Timelines of ${which} requests:**\n\n${items.join('\n')}` : '';
}
