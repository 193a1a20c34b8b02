#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { messageOf } from '../kube/errors.js';
import { agentCommand } from './agent.js';
import { crdsCommand } from './crds.js';
import { demoCommand } from './demo.js';
import { ExitCode } from './exit-code.js';
import { operatorCommand } from './operator.js';
import { printable } from './printable.js';

// Each command loads its own code when it runs, so that the node agent stays small.

const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
const { version, description } = JSON.parse(manifest) as { version: string; description: string };

const program = new Command('sandglass')
  .description(description)
  .version(version)
  .exitOverride()
  .configureOutput({ outputError: (text) => complain(text.replace(/^error: /, '')) });

for (const command of [operatorCommand(), agentCommand(), crdsCommand(), demoCommand()]) {
  program.addCommand(command.copyInheritedSettings(program));
}

function complain(problem: string): void {
  console.error(`sandglass: ${printable(problem.trim())}`);
}

try {
  await program.parseAsync();
} catch (error) {
  const wasReported = error instanceof CommanderError;
  if (!wasReported) complain(messageOf(error));
  process.exitCode = wasReported && error.exitCode === 0 ? ExitCode.done : ExitCode.badUsage;
}
