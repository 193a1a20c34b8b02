import { Command } from 'commander';
import { dnsLabel } from './options.js';
import { lazily, userCommand } from './user-options.js';

export function notifyCommand(): Command {
  const test = userCommand('test', 'Send one message through the operator, and say how it went', [
    'notify test team-chat',
  ])
    .argument('<receiver>', 'its name in the file of receivers')
    .option('--installation <name>', 'where several have a receiver of that name', dnsLabel)
    .action(lazily(async () => (await import('./actions/notify.js')).notifyTest));
  return new Command('notify')
    .description('Try a receiver of notifications')
    .addHelpText('after', '\nExamples:\n  sandglass notify test team-chat')
    .addCommand(test);
}
