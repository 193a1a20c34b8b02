import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** UTF-8, unless a byte order mark says otherwise, as PowerShell's `>` does. Every line ends in `\n`. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
}

/** The one way to read a file that a user has saved. */
export function readText(path: string): string {
  return decodeText(readFileSync(path));
}
