import Mocha from 'mocha';

// Mocha imports a file that reaches a top-level await and requires any other, so this one may be loaded twice.
const shared = globalThis as { mochaRunner?: Mocha.Runner };

/** For `mochaGlobalSetup`, the only hook that is given the runner. */
export function selectAs(given: Mocha.Runner): void {
  shared.mochaRunner = given;
}

/** Whether mocha will come to this test, under its `--grep`, `--fgrep`, `--invert` and any `.only`. */
export function isSelected(test: Mocha.Test): boolean {
  for (let suite = test.parent!; suite.parent; suite = suite.parent)
    if (!suite.parent.suites.includes(suite)) return false;
  const alone = new Mocha.Suite('');
  alone.tests.push(test);
  return shared.mochaRunner!.grepTotal(alone) > 0;
}
