const NAMES_SHOWN = 8;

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

export function whatExists(names: string[]): string {
  return names.length === 0
    ? 'there is none at all'
    : `there ${names.length > 1 ? 'are' : 'is'}: ${someOf(names)}`;
}

/** FNV-1a, in characters that are safe in a name and in a label. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36).padStart(13, '0').slice(-10);
}
