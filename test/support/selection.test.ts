import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { concurrently } from './concurrently.js';

const CASES: [flags: string[], started: string[]][] = [
  [['--grep=/A.C/i'], ['a.c', 'abc']],
  [['--fgrep', 'a.c'], ['a.c']],
  [
    ['-f', 'inner', '--invert'],
    ['first', 'second'],
  ],
];

describe('tests that run at the same time', () => {
  const test = concurrently(2);
  for (const [flags, started] of CASES) {
    test(`are started only if mocha selects them, given ${flags.join(' ')}`, async () => {
      const args = ['node_modules/mocha/bin/mocha.js', 'test/support/selection.sample.ts', ...flags];
      const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: packageFile('.') });
      assert.deepEqual(stdout.match(/(?<=started ).*/g), started);
    });
  }
});
