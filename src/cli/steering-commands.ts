import type { Command } from 'commander';
import { lazily, userCommand } from './user-options.js';
import type { Verb } from './views/view.js';

// The commands that steer requests.

const STEERING: Record<Verb, string> = {
  promote: 'Let a release that waits for approval run one more batch',
  pause: 'Let a release or a restart start nothing further',
  resume: 'Let a paused release or restart go on',
  abort: "Return a release's pods to the stable version, and keep the hold",
  retry: 'Try an aborted release, a policy or an ImageNamespace again',
  undo: "Put a release's stable template back on its workload",
  cancel: 'End a request of any kind early',
};

export function steeringCommands(): Command[] {
  return (Object.entries(STEERING) as [Verb, string][]).map(([verb, description]) => {
    const examples =
      verb === 'cancel'
        ? ['cancel ops/db-scale-x7k2p', 'cancel pod/web']
        : [`${verb} deployment/shop`, `${verb} release/shop-x7k2p`];
    const command = userCommand(verb, description, examples)
      .argument('<request...>', 'KIND/NAME of the request, or of its target')
      .option('--dry-run', 'say what would happen, and write nothing')
      .action(lazily(async () => (await import('./actions/steer.js')).steer.bind(undefined, verb)));
    return verb === 'promote'
      ? command.option('--full', 'allow all the rest, each still with its soak')
      : command;
  });
}
