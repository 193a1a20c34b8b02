import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { packageFile } from '../src/sandbox/sandglass.js';

// Runs `*.e2e.ts` in two mochas, side by side, and passes its arguments on to both.
// Not `mocha --parallel`: that runs the root hooks, which stop the shared sandboxes, after every file.

/**
 * Whatever starts a real node or runs npm, so that cgroups and npm's cache have one user, and enough else to
 * even the times out. None uses `simulatedCluster`. Those with tight timing come first, beside lighter work.
 */
const SECOND_LANE = [
  'test/upgrade/*.e2e.ts',
  'test/crash/*.e2e.ts',
  'test/**/real-node.e2e.ts',
  'test/release-policy/git-ops.e2e.ts',
  'test/cli/demo.e2e.ts',
  'test/install/*.e2e.ts',
];

async function passes(lane: number, files: string[]): Promise<boolean> {
  const args = ['node_modules/mocha/bin/mocha.js', ...files, ...process.argv.slice(2)];
  const mocha = spawn(process.execPath, args, {
    cwd: packageFile('.'),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  for (const output of [mocha.stdout, mocha.stderr])
    createInterface(output).on('line', (line) => console.log(`[${lane}] ${line}`));
  await once(mocha, 'close');
  return mocha.exitCode === 0;
}

const results = await Promise.all([
  passes(1, ['test/**/*.e2e.ts', ...SECOND_LANE.map((files) => `--ignore=${files}`)]),
  passes(2, SECOND_LANE),
]);
for (const [index, hasPassed] of results.entries())
  console.log(`Lane ${index + 1} ${hasPassed ? 'passed' : 'FAILED'}`);
process.exitCode = results.every(Boolean) ? 0 : 1;
