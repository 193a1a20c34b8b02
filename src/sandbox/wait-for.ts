import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../kube/errors.js';

/** Long, because a sandbox shares its machine. What takes a second at rest can take a minute under load. */
const TIMEOUT_MS = 120_000;
const FIRST_INTERVAL_MS = 10;
const LONGEST_INTERVAL_MS = 100;

type NotYet = false | null | undefined;

/**
 * Polls until `probe` gives something other than `false`, `null` or `undefined`, and returns that.
 * A probe that throws is tried again, and its last error is quoted if time runs out.
 */
export async function waitFor<T>(
  description: string,
  probe: () => T | NotYet | Promise<T | NotYet>,
  timeoutMs = TIMEOUT_MS,
  signal?: AbortSignal,
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (let interval = FIRST_INTERVAL_MS; ; interval = Math.min(interval * 1.5, LONGEST_INTERVAL_MS)) {
    signal?.throwIfAborted();
    let cause: unknown;
    try {
      const result = await probe();
      if (result !== false && result != null) return result;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) {
      const reason = cause === undefined ? '' : `: ${messageOf(cause)}`;
      throw new Error(`waited ${timeoutMs} ms in vain for ${description}${reason}`, { cause });
    }
    await delay(interval);
  }
}
