import { waitFor } from '../../src/sandbox/wait-for.js';

/** Long, because tests share a machine that may be busy. */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 120_000);

/** Waits until `probe` gives a value. `extraMs` is for what is meant to take time. */
export function eventually<T>(
  description: string,
  probe: Parameters<typeof waitFor<T>>[1],
  extraMs = 0,
): Promise<T> {
  return waitFor(description, probe, PATIENCE_MS + extraMs);
}

/** Waits until `check` stops throwing. A timeout quotes its last failure. */
export async function passes(description: string, check: () => unknown): Promise<void> {
  await eventually(description, async () => {
    await check();
    return true;
  });
}
