/**
 * Declares tests that run at the same time, `limit` at once, though mocha reports them one by one.
 * Most scenarios spend their time waiting for a cluster. Call it inside `describe`, and use the result as `it`.
 */
export function concurrently(limit = 6): (title: string, body: () => Promise<void>) => void {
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

  return (title, body) => {
    const test: Mocha.Test = it(title, () => {
      start(test);
      fill();
      return results.get(test)!;
    });
    waiting.set(test, body);
  };
}

function isSelected(test: Mocha.Test) {
  const at = process.argv.findIndex((argument) => ['-g', '--grep'].includes(argument));
  return at < 0 || new RegExp(process.argv[at + 1] ?? '').test(test.fullTitle());
}
