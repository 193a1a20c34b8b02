import { NOTIFY, OUTBOX } from '../notifications/wire.js';
import { ACTIONS, CHANGED_BY, ON_BEHALF_OF, REASON } from './audit.js';
import type { KubeObject } from './meta.js';

/** Our prefix, and the ways in which it is mistyped: `Sandglass.dev/`, `sandglass.io/`, `sandglass/`. */
const MEANT_FOR_US = /^sand-?glass?(\.[a-z]+)?\//i;

/** On a request of any kind: who has made it. */
export const REQUESTED_BY = 'sandglass.dev/requested-by';

const ON_ANY_KIND = [REQUESTED_BY, ON_BEHALF_OF, REASON, ACTIONS, CHANGED_BY, NOTIFY, OUTBOX];

export function unknownAnnotations({ metadata }: KubeObject, known: readonly string[]): string[] {
  return Object.keys(metadata.annotations ?? {})
    .filter((key) => MEANT_FOR_US.test(key) && !ON_ANY_KIND.includes(key) && !known.includes(key))
    .sort();
}

/** `undefined` for text that is absent or not JSON. Anyone can edit an annotation, so check the result. */
export function parseJson(text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Parses a text once for as long as `holder` lives and keeps it. Callers share the result: copy it to change it. */
export function parsingOnce<H extends object, T>(
  parse: (json: unknown, holder: H) => T,
): (holder: H, text: string | undefined) => T {
  const known = new WeakMap<H, { text: string | undefined; value: T }>();
  return (holder, text) => {
    const last = known.get(holder);
    if (last && last.text === text) return last.value;
    const value = parse(parseJson(text), holder);
    known.set(holder, { text, value });
    return value;
  };
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The choice that a person meant, whatever its letter case and surrounding space. */
export function matchChoice<T extends string>(choices: readonly T[], typed: string): T | undefined {
  return choices.find((choice) => choice.toLowerCase() === typed.trim().toLowerCase());
}
