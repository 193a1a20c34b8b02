import { setTimeout as delay } from 'node:timers/promises';

/** Node fires any longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Backoff {
  initialMs: number;
  maxMs: number;
}

/** Doubles with each failure up to the cap, less up to a quarter so that clients do not return in step. */
export function backoffMs({ initialMs, maxMs }: Backoff, failures: number): number {
  return Math.min(initialMs * 2 ** (failures - 1), maxMs) * (1 - Math.random() / 4);
}

/** Waits that long, or until `signal` aborts. */
export async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => undefined);
}

/** Reads the signal afresh, where the compiler would trust a check made before an `await`. */
export function stopped(signal: AbortSignal): boolean {
  return signal.aborted;
}
