import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { createProgram } from '../../../src/cli/program.js';
import { normalised } from '../../../src/cli/user-options.js';
import { type Sandbox, startSandbox } from '../../../src/sandbox/sandbox.js';
import { installSandglass, packageFile, startAgent } from '../../../src/sandbox/sandglass.js';
import type { Fixture } from '../../support/fixture.js';
import { User } from '../user.js';
import { exampleCluster, exampleDeployment, examplePod, openForExamples } from './examples.js';

/** The arguments of each `sandglass` line in a page's `sh` blocks, up to a pipe, a redirection or a comment. */
function commandsIn(page: string): string[] {
  const blocks = [...readFileSync(packageFile(page), 'utf8').matchAll(/^ *```sh\n([^]*?)^ *```/gm)];
  const script = blocks
    .map(([, block]) => block)
    .join('')
    .replace(/ *\\\n */g, ' ');
  return [...script.matchAll(/^ *(?:\w+=\S+ +)*(?:kubectl )?sandglass +(.*)$/gm)].map(([, line = '']) =>
    line.replace(/ +[|#>&].*/, ''),
  );
}

describe('the commands in the docs', () => {
  for (const page of ['docs/cli.md', 'README.md']) {
    describe(page, () => {
      const lines = commandsIn(page);
      let sandbox: Sandbox | undefined;
      let fixture: Fixture;

      // A sandbox of its own, since `doctor` looks at the whole cluster.
      before(async () => {
        sandbox = await startSandbox();
        await installSandglass(sandbox);
        fixture = await openForExamples(sandbox, 'docs');
        const agents = sandbox.simulated.slice(1).map((node) => startAgent(fixture.sandbox, node));
        await Promise.all([
          examplePod(fixture, 'web'),
          exampleDeployment(fixture, 'shop'),
          exampleCluster(fixture, 'db'),
          ...agents,
        ]);
      });
      after(() => fixture.close().finally(() => sandbox?.stop()));

      for (const line of lines) {
        it(`sandglass ${line}`, async () => {
          const { code, stdout, stderr } = await new User(fixture).run(line);
          assert.equal(code, 0, stdout + stderr);
          assert.notEqual(stdout + stderr, '');
        });
      }
    });
  }

  it('name only commands and flags that exist', () => {
    const pages = readdirSync(packageFile('docs'), { recursive: true, encoding: 'utf8' }).filter((name) =>
      name.endsWith('.md'),
    );
    const lines = pages.flatMap((page) => commandsIn(`docs/${page}`));
    assert.ok(commandsIn('docs/cli.md').length > 10);
    for (const line of lines) {
      const words = normalised(line.split(/ +/));
      let command = createProgram((problem) => assert.fail(problem));
      while (command.commands.length > 0 && !words[0]?.startsWith('-')) {
        const name = words.shift();
        const child = command.commands.find((each) => each.name() === name);
        assert.ok(child, `no such command: sandglass ${line}`);
        command = child;
      }
      const known = ['--help', ...command.options.flatMap(({ short, long }) => [short, long])];
      const flags = words.filter((word) => /^--?[a-z]/i.test(word)).map((word) => word.replace(/=.*/, ''));
      assert.deepEqual(
        flags.filter((flag) => !known.includes(flag)),
        [],
        `sandglass ${line}`,
      );
    }
  });
});
