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

interface Member {
  setUp: () => unknown;
  run: () => Promise<void>;
}

/** One hook runs a whole group. Each wait in it has a limit of its own. */
const GROUP_TIMEOUT_MS = 1_200_000;

const groups: Record<Group, Member[]> = { timers: [], operators: [] };

/**
 * Declares tests that run at the same time, `limit` at once, though mocha reports them one by one.
 * Call it inside `describe`, and use the result as `it`, there or in a nested suite that has no `before` hook.
 */
export function concurrently(limit = 6): Test {
  return queueOf(limit).declare;
}

/**
 * As `concurrently`, for a suite that mostly waits. All suites of a group run together, when mocha reaches the first.
 * Mocha's own hooks would come too late, so these take their place. No test starts until every `before` of the
 * group has ended, so what is heavy, such as upstream's CRDs, belongs there.
 */
export function together(group: Group, { limit = 1, ...hooks }: Hooks & { limit?: number }): Test {
  const { declare, runAll, isWanted } = queueOf(limit);
  let setUp: Promise<unknown> | undefined;
  let tornDown: Promise<unknown> | undefined;
  groups[group].push({
    setUp: () => isWanted() && (setUp = hooks.before()),
    async run() {
      await runAll();
      tornDown = setUp && hooks.after?.();
      await tornDown;
    },
  });
  before(async function () {
    this.timeout(GROUP_TIMEOUT_MS);
    const members = groups[group].splice(0);
    await Promise.allSettled(members.map((member) => member.setUp()));
    await Promise.allSettled(members.map((member) => member.run()));
  });
  // So that a failure is reported against its own suite.
  after(() => tornDown);
  return (title, body) =>
    declare(title, async () => {
      await setUp;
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

  return { declare, runAll, isWanted: () => [...waiting.keys()].some(isSelected) };
}
