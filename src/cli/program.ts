import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { agentCommand } from './agent.js';
import { completeCommand, completionCommand } from './completion.js';
import { crdsCommand } from './crds.js';
import { demoCommand } from './demo.js';
import { inspectCommands, rescueCommands } from './inspect-commands.js';
import { notifyCommand } from './notify.js';
import { operatorCommand } from './operator.js';
import { opsCommand, releaseCommand, restartCommand, runCommand } from './request-commands.js';
import { steeringCommands, waitCommand } from './steering-commands.js';

/** Each command loads its own code when it runs, so that `--help` is quick and the node agent stays small. */
export function createProgram(complain: (problem: string) => void): Command {
  const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
  const { version, description } = JSON.parse(manifest) as { version: string; description: string };
  const program = new Command('sandglass')
    .description(description)
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text) => complain(text.replace(/^error: /, '')) })
    .addHelpText(
      'after',
      '\nExamples:\n  sandglass restart pod/web -c app\n  sandglass release deployment/shop --image app=shop:2\n  sandglass list -A',
    );

  const groups = {
    'Start a request:': [runCommand(), restartCommand(), releaseCommand(), opsCommand()],
    'Steer one:': steeringCommands(),
    'Look:': [...inspectCommands(), waitCommand()],
    'Get out of trouble:': rescueCommands(),
    'Run and set up:': [
      operatorCommand(),
      agentCommand(),
      crdsCommand(),
      notifyCommand(),
      demoCommand(),
      completionCommand(),
    ],
  };
  for (const [heading, commands] of Object.entries(groups))
    for (const command of commands) program.addCommand(inheriting(command, program).helpGroup(heading));
  return program.addCommand(inheriting(completeCommand(program), program), { hidden: true });
}

function inheriting(command: Command, parent: Command): Command {
  command.copyInheritedSettings(parent);
  for (const child of command.commands) inheriting(child, command);
  return command;
}
