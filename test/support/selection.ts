import Mocha from 'mocha';

let runner: Mocha.Runner | undefined;

/** For `mochaGlobalSetup`, the only hook that is given the runner. */
export function selectAs(given: Mocha.Runner): void {
  runner = given;
}

/** Whether mocha will come to this test, under its `--grep`, `--fgrep`, `--invert` and any `.only`. */
export function isSelected(test: Mocha.Test): boolean {
  for (let suite = test.parent!; suite.parent; suite = suite.parent)
    if (!suite.parent.suites.includes(suite)) return false;
  const alone = new Mocha.Suite('');
  alone.tests.push(test);
  return runner!.grepTotal(alone) > 0;
}
