import { isSelected } from './selection.js';

/** Declares a test, as `it` does. */
export type Test = (title: string, body: () => Promise<void>) => void;

/** Timers must be looked at promptly, so their suites do not share the machine with operators that are starting. */
type Group = 'timers' | 'operators';

interface Hooks {
  before: () => Promise<unknown>;
  afterEach?: () => Promise<unknown>;
  after?: () => Promise<unknown>;
}

/** Each runs all the tests of one suite. */
const groups: Record<Group, (() => Promise<void>)[]> = { timers: [], operators: [] };

/**
 * Declares tests that run at the same time, `limit` at once, though mocha reports them one by one.
 * Call it inside `describe`, and use the result as `it`, there or in a nested suite that has no `before` hook.
 */
export function concurrently(limit = 6): Test {
  return queueOf(limit).declare;
}

/**
 * As `concurrently`, for a suite that mostly waits. All suites of a group run together, when mocha reaches the first.
 * Mocha's own hooks would come too late, so these take their place.
 */
export function together(group: Group, { limit = 1, ...hooks }: Hooks & { limit?: number }): Test {
  const { declare, runAll } = queueOf(limit);
  let setUp: Promise<unknown> | undefined;
  let tornDown: Promise<unknown> | undefined;
  groups[group].push(async () => {
    await runAll();
    tornDown = setUp && hooks.after?.();
    await tornDown;
  });
  before(() => Promise.allSettled(groups[group].splice(0).map((run) => run())));
  // So that a failure is reported against its own suite.
  after(() => tornDown);
  return (title, body) =>
    declare(title, async () => {
      await (setUp ??= hooks.before());
      await body().finally(hooks.afterEach);
    });
}

function queueOf(limit: number) {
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

  const declare: Test = (title, body) => {
    const test: Mocha.Test = it(title, () => {
      start(test);
      fill();
      return results.get(test)!;
    });
    waiting.set(test, body);
  };

  async function runAll() {
    fill();
    while (running > 0) await Promise.allSettled(results.values());
  }

  return { declare, runAll };
}
