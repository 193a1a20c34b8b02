import type { Scenario } from './fixture.js';
import { isSelected } from './selection.js';

/** Declares a test, as `it` does. */
export type Test = (title: string, body: () => Promise<void>) => void;

/**
 * Declares tests that run at the same time, `limit` at once, though mocha reports them one by one.
 * Call it inside `describe`, and use the result as `it`, there or in a nested suite that has no `before` hook.
 */
export function concurrently(limit = 6): Test {
  const waiting = new Map<Mocha.Test, () => Promise<void>>();
  const results = new Map<Mocha.Test, Promise<void>>();
  let running = 0;

  function start(test: Mocha.Test) {
    const body = waiting.get(test);
    if (!body) return;
    waiting.delete(test);
    running++;
    const result = body().finally(() => {
      running--;
      fill();
    });
    result.catch(() => undefined); // Reported when mocha reaches the test.
    results.set(test, result);
  }

  function fill() {
    for (const test of waiting.keys()) if (running < limit && isSelected(test)) start(test);
  }

  // After `--bail`, the rest would start on fixtures that are closed.
  after(() => waiting.clear());

  return (title, body) => {
    const test: Mocha.Test = it(title, () => {
      start(test);
      fill();
      return results.get(test)!;
    });
    waiting.set(test, body);
  };
}

/** Tests that share one fixture. The first of them to start opens it, and it is closed after their suite. */
export function sharing<F extends { open(): Promise<unknown>; close(): Promise<void> }>(
  test: Test,
  make: () => F | Promise<F>,
): Scenario<F> {
  let fixture: F | undefined;
  let opening: Promise<unknown> | undefined;
  const open = async () => (fixture = await make()).open();
  after(() => fixture?.close());
  return (title, body) => test(title, () => (opening ??= open()).then(() => body(fixture!)));
}
