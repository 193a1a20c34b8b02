import { mock } from 'node:test';

const TURNS_TO_SETTLE = 100;

/** `it`, on a fake clock. The test must not wait for I/O, or a shared sandbox would run on that clock too. */
export function itOnFakeClock(title: string, body: () => Promise<void>): void {
  it(title, () => {
    mock.timers.enable({ apis: ['setTimeout', 'Date'] });
    return body().finally(() => mock.timers.reset());
  });
}

/** Moves the clock, and lets the promises before and after settle. */
export async function tick(ms = 0): Promise<void> {
  await settle();
  mock.timers.tick(ms);
  await settle();
}

async function settle() {
  for (let turn = 0; turn < TURNS_TO_SETTLE; turn++) await Promise.resolve();
}
