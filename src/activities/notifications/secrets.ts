import { readFile, stat } from 'node:fs/promises';
import type { Receiver } from '../../api/notifications/delivery.js';
import { PAGERDUTY_URL } from '../../domain/notifications/formats/pagerduty.js';
import { decodeText } from '../../kube/text-file.js';

// What a receiver's files hold. No error quotes that, nor a path, which may be a secret pasted in its place.

/** What a ConfigMap or a Secret can hold. */
const MAX_FILE_BYTES = 1024 * 1024;
const BASE64 = /^(?:[a-z\d+/]{4})*(?:[a-z\d+/]{2}==|[a-z\d+/]{3}=|[a-z\d+/]{4})$/i;

export class SecretError extends Error {
  constructor(
    readonly field: 'urlFile' | 'secretFile',
    readonly problem: string,
  ) {
    super(`${field} ${problem}`);
  }
}

/** Its error ends a sentence that begins "the file". */
export async function readSmallText(path: string): Promise<string> {
  const unreadable = (error: unknown): never => {
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(code === 'ENOENT' ? 'does not exist' : `cannot be read (${code})`);
  };
  const file = await stat(path).catch(unreadable);
  // Reading a pipe might never end.
  if (!file.isFile()) throw new Error(file.isDirectory() ? 'is a folder' : 'is not a regular file');
  if (file.size > MAX_FILE_BYTES) throw new Error('is larger than 1 MiB');
  return decodeText(await readFile(path).catch(unreadable));
}

async function wordsIn(field: SecretError['field'], path: string): Promise<string[]> {
  const text = await readSmallText(path).catch((error: unknown) => {
    throw new SecretError(field, `names a file that ${(error as Error).message}`);
  });
  if (!text.trim()) throw new SecretError(field, 'names a file that is empty');
  return text.trim().split(/\s+/);
}

export async function urlOf({ type, urlFile }: Receiver): Promise<URL> {
  if (!urlFile && type === 'pagerduty') return new URL(PAGERDUTY_URL);
  const [text = '', ...more] = await wordsIn('urlFile', urlFile ?? '');
  const url = more.length === 0 && /^https?:\/\//i.test(text) && URL.parse(text);
  if (url) return url;
  throw new SecretError('urlFile', 'names a file that must hold one URL, which begins https:// or http://');
}

/** PagerDuty's routing key, or a webhook's signing keys in base64: several while one replaces another. */
export async function keysOf({ type, secretFile }: Receiver): Promise<string[]> {
  if (!secretFile) return [];
  const words = await wordsIn('secretFile', secretFile);
  if (type === 'pagerduty') {
    if (words.length === 1 && /^[\w-]+$/.test(words.join(''))) return words;
    throw new SecretError('secretFile', 'names a file that must hold one routing key, and nothing else');
  }
  const keys = words.map((word) => word.replace(/^whsec_/, ''));
  if (keys.every((key) => BASE64.test(key))) return keys;
  throw new SecretError(
    'secretFile',
    'names a file that must hold a key in base64, as from `openssl rand -base64 32`, with or without whsec_ before it',
  );
}
