const NAMES_SHOWN = 8;
const NAMES_SUGGESTED = 3;

export const MAX_NAME_LENGTH = 253;

export function isObjectName(text: string): boolean {
  return text.length <= MAX_NAME_LENGTH && /^[a-z\d](?:[a-z\d.-]*[a-z\d])?$/.test(text);
}

export function isLabelValue(text: string): boolean {
  return text.length <= 63 && /^(?:[a-z\d](?:[\w.-]*[a-z\d])?)?$/i.test(text);
}

export function isLabelKey(text: string): boolean {
  const [name = '', prefix, ...more] = text.split('/').reverse();
  return (
    name !== '' && isLabelValue(name) && (prefix === undefined || isObjectName(prefix)) && more.length === 0
  );
}

/** For a message that must stay short however many there are. */
export function someOf(names: string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return names.slice(0, NAMES_SHOWN).join(', ') + more;
}

/** "there are: app, side (did you mean app?)" */
export function whatExists(names: string[], typed = ''): string {
  return names.length === 0
    ? 'there is none at all'
    : `there ${names.length > 1 ? 'are' : 'is'}: ${someOf(names)}${didYouMean(names, typed)}`;
}

/** " (did you mean app?)", to end a message with. It is empty unless a few names stand out as the nearest. */
export function didYouMean(names: readonly string[], typed: string): string {
  if (typed === '' || typed.length > MAX_NAME_LENGTH) return '';
  const text = typed.toLowerCase();
  const likenesses: ((name: string) => boolean)[] = [
    (name) => name === text,
    (name) => text.length > 1 && isWithin(1, text, name),
    (name) => text.length > 4 && isWithin(2, text, name),
    (name) => text.length > 2 && name.startsWith(text),
  ];
  const others = [...new Set(names)].filter((name) => name !== typed);
  for (const isLike of likenesses) {
    const near = others.filter((name) => isLike(name.toLowerCase()));
    if (near.length > 0) return near.length > NAMES_SUGGESTED ? '' : ` (did you mean ${near.join(' or ')}?)`;
  }
  return '';
}

/** An edit adds, drops or replaces a character, or swaps two. For so few edits, the time is linear. */
function isWithin(edits: number, a: string, b: string): boolean {
  if (a === b) return true;
  if (edits === 0 || Math.abs(a.length - b.length) > edits) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  const skipping = (ofA: number, ofB: number): boolean =>
    isWithin(edits - 1, a.slice(at + ofA), b.slice(at + ofB));
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at];
  return skipping(1, 1) || skipping(1, 0) || skipping(0, 1) || (isSwap && skipping(2, 2));
}

/** FNV-1a, in characters that are safe in a name and in a label. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36).padStart(13, '0').slice(-10);
}
