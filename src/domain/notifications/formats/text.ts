import { oneLine } from '../../../api/request.js';

const CHARACTERS = new Intl.Segmenter('en');

/**
 * Users' text as one escaped line of at most `length` UTF-16 units. A cut splits no character, as a reader
 * sees one, and no escape.
 */
export function fitted(text: string, length: number, escape = (plain: string): string => plain): string {
  const line = oneLine(text.replace(/\p{Bidi_Control}|\p{Cs}/gu, '')).trim();
  if (escape(line).length <= length) return escape(line);
  let kept = '';
  for (const { segment } of CHARACTERS.segment(line)) {
    if (kept.length + escape(segment).length >= length) break;
    kept += escape(segment);
  }
  return `${kept}…`;
}
