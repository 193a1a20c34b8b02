import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Command } from 'commander';
import { createProgram } from '../../../src/cli/program.js';
import { withoutUserSettings } from '../../../src/sandbox/process/environment.js';
import { PROGRAM } from '../../../src/sandbox/sandglass.js';
import { applyRestart, type Scenario, unservedNamespace } from './examples.js';

const COMPLETE = `node=$1 program=$2; shift 2
sandglass() { "$node" "$program" "$@"; }
source <(sandglass completion bash)
read -r _ _ complete _ < <(complete -p sandglass)
for line; do
  IFS=, read -ra COMP_WORDS <<< "sandglass,\${line// /,},"
  COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
  $complete 2>/dev/null
  echo "\${COMPREPLY[*]}"
done`;

export function shell(scenario: Scenario): void {
  scenario('bash completes commands, flags, kinds and names from the cluster', async (user, fixture) => {
    const namespace = await unservedNamespace(fixture, 'bash');
    await applyRestart(fixture, 'tabbed', {}, {}, namespace);
    const expected = {
      tim: 'timeline',
      'status --wa': '--watch',
      'list -o ': 'json yaml',
      'list r': 'restart release runbook run',
      'restart ': 'pod/ deployment/ statefulset/ daemonset/ cloneset/',
      'completion ': 'bash zsh fish',
      [`status -n ${namespace} crr/`]: 'crr/tabbed',
    };
    const env = { ...withoutUserSettings(process.env), ...user.env };
    const args = ['-c', COMPLETE, 'bash', process.execPath, PROGRAM, ...Object.keys(expected)];
    const { stdout } = await promisify(execFile)('bash', args, { env });
    assert.deepEqual(stdout.trimEnd().split('\n'), Object.values(expected));
  });

  scenario("every command's --help has an example", async (user) => {
    const lacking = (command: Command): string[] => {
      let help = '';
      command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
      const children = command.commands.filter((each) => each.name() !== '__complete');
      return [
        ...(/\nExamples:\n.*sandglass /.test(help) ? [] : [command.name()]),
        ...children.flatMap(lacking),
      ];
    };
    assert.deepEqual(lacking(createProgram((problem) => assert.fail(problem))), []);
    assert.match(await user.read('status --help'), /Examples:\n {2}sandglass status/);
  });
}
