import { type Command, Option } from 'commander';
import { lazily, reasonOption, timeoutOption, userCommand } from './user-options.js';
import type { Verb } from './views/view.js';

// The commands that steer requests, and wait for them.

const STEERING: Record<Verb, string> = {
  promote: 'Let a release that waits for approval run one more batch',
  pause: 'Let a release or a restart start nothing further',
  resume: 'Let a paused release or restart go on',
  abort: "Return a release's pods to the stable version, and keep the hold",
  retry: 'Try an aborted release, a policy or an ImageNamespace again',
  cancel: 'End a request of any kind early',
};

export function steeringCommands(): Command[] {
  const verbs = (Object.entries(STEERING) as [Verb, string][]).map(([verb, description]) => {
    const examples =
      verb === 'cancel'
        ? ['cancel ops/db-scale-x7k2p', 'cancel pod/web']
        : [`${verb} deployment/shop`, `${verb} release/shop-x7k2p`];
    const command = steering(userCommand(verb, description, examples)).action(
      lazily(async () => (await import('./actions/steer.js')).steer.bind(undefined, verb)),
    );
    return verb === 'promote'
      ? command
          .option('--full', 'allow all the rest, each still with its soak')
          .option('--now', 'skip all soaks, checks and approvals; needs --reason')
      : command;
  });
  const examples = [
    'undo deployment/shop --reason "it drops orders"',
    'undo deployment/shop --to-revision 3',
    'undo ops/db-scale-x7k2p',
  ];
  const undo = steering(userCommand('undo', 'Take a release or an operation back at once', examples))
    .alias('rollback')
    .option(
      '--to-revision <revision>',
      'as status or kubectl rollout history lists it; default: the one before',
    )
    .option('-y, --yes', 'do not ask')
    .action(lazily(async () => (await import('./actions/undo.js')).undo));
  return [undo, ...verbs];
}

export function waitCommand(): Command {
  const description = "Wait until a workload's template is on every pod, or a request has ended";
  return userCommand('wait', description, ['wait deployment/shop --timeout 10m', 'wait ops/restart-db'])
    .argument('<target...>', 'a workload, or KIND/NAME of a request')
    .addOption(timeoutOption())
    .action(lazily(async () => (await import('./actions/wait.js')).wait));
}

function steering(command: Command): Command {
  return command
    .argument('<request...>', 'KIND/NAME of the request, or of its target')
    .addOption(reasonOption())
    .option('--dry-run', 'say what would happen, and write nothing')
    .addOption(new Option('--wait').hideHelp().default(true))
    .option('--no-wait', 'or --wait=false: do not wait for the operator')
    .addOption(timeoutOption());
}
