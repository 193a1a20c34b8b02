import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { chmod, mkdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../kube/errors.js';
import { completion } from '../process/child.js';
import type { StartupOptions } from '../process/startup.js';
import type { Workspace } from '../process/workspace.js';
import type { Download } from './catalog.js';

const MEGABYTE = 1_000_000;
const REPORT_EVERY_MS = 2000;

/** Puts the program of one release file into `bin`, once the file has matched its published checksum. */
export async function downloadProgram(
  { url, checksumUrl, member }: Download,
  bin: string,
  workspace: Workspace,
  startup: StartupOptions,
): Promise<void> {
  const file = join(workspace.directory, basename(url));
  const expected = await publishedChecksum(checksumUrl, basename(url), startup.signal);
  const actual = await save(url, file, startup);
  if (actual !== expected) throw new Error(`${url} has SHA-256 ${actual}, but should have ${expected}`);

  if (member) {
    const tar = workspace.spawn('tar', 'tar', ['-xf', file, '-C', workspace.directory, member]);
    await completion('tar', tar, startup.signal);
  }
  const program = member ? join(workspace.directory, member) : file;
  await chmod(program, 0o755);
  await mkdir(bin, { recursive: true });
  await rename(program, join(bin, basename(program)));
}

async function publishedChecksum(url: string, file: string, signal?: AbortSignal): Promise<string> {
  const response = await get(url, signal);
  for (const line of (await response.text()).split('\n')) {
    const [, checksum, name = file] = /^([\da-f]{64})(?:\s+\*?(\S.*))?$/.exec(line.trim()) ?? [];
    if (checksum && name === file) return checksum;
  }
  throw new Error(`${url} has no checksum for ${file}`);
}

/** Returns the SHA-256 of what it saved. */
async function save(url: string, file: string, { report, signal }: StartupOptions): Promise<string> {
  report?.(`Downloading ${url}`);
  const { body, headers } = await get(url, signal);
  const size = Number(headers.get('content-length'));
  const megabytes = (bytes: number): string => `${Math.round(bytes / MEGABYTE)} MB`;
  const hash = createHash('sha256');
  let received = 0;

  async function* measured(): AsyncGenerator<Uint8Array> {
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      received += chunk.length;
      yield chunk;
    }
  }
  const ticker = setInterval(() => {
    report?.(`  ${megabytes(received)}${size ? ` of ${megabytes(size)}` : ''}`);
  }, REPORT_EVERY_MS);
  await pipeline(measured, createWriteStream(file)).finally(() => clearInterval(ticker));
  return hash.digest('hex');
}

async function get(url: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch((error: unknown) => {
    // All that fetch itself says is "fetch failed".
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    throw new Error(`cannot reach ${url}: ${messageOf(cause)}`, { cause });
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}
