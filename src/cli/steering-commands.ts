import { type Command, Option } from 'commander';
import { lazily, reasonOption, timeoutOption, userCommand } from './user-options.js';
import type { Verb } from './views/view.js';

// The commands that steer requests, and wait for them.

const STEERING: Record<Verb, string> = {
  promote: 'Let a release that waits for approval run one more batch',
  approve: 'Approve the step of a run that waits, or promote a release',
  reject: 'Fail the step of a run that waits for approval',
  pause: 'Let a release or a restart start nothing further',
  resume: 'Let a paused release or restart go on',
  abort: "Stop a run, or return a release's pods to the stable version and keep the hold",
  retry: 'Try a held run, an aborted release, a policy or an ImageNamespace again',
  skip: 'Let a held run go on without the step that failed',
  override: 'Let a run or a release go on outside its window; needs --reason',
  cancel: 'End a request of any kind early',
};

const EXAMPLES: Partial<Record<Verb, string[]>> = {
  approve: ['approve run/upgrade-db-x7k2p', 'approve runbook/upgrade-db --target orders'],
  reject: ['reject run/upgrade-db-x7k2p --reason "no fresh backup"'],
  skip: ['skip run/upgrade-db-x7k2p --reason "done by hand"'],
  override: ['override run/upgrade-db-x7k2p --reason "the disk is full"'],
  cancel: ['cancel ops/db-scale-x7k2p', 'cancel pod/web'],
};

const WHICH_STEP = {
  '--step <name>': 'where several wait',
  '--target <name>': 'the same, in a fleet',
};

const FLAGS: Partial<Record<Verb, Record<string, string>>> = {
  promote: {
    '--full': 'allow all the rest, each still with its soak',
    '--now': 'skip all soaks, checks and approvals; needs --reason',
  },
  approve: WHICH_STEP,
  reject: WHICH_STEP,
  override: { '--window <name>': 'default: the one that it waits for, or its only one' },
};

export function steeringCommands(): Command[] {
  const verbs = (Object.entries(STEERING) as [Verb, string][]).map(([verb, description]) => {
    const examples = EXAMPLES[verb] ?? [`${verb} deployment/shop`, `${verb} release/shop-x7k2p`];
    const command = steering(userCommand(verb, description, examples));
    for (const [flags, meaning] of Object.entries(FLAGS[verb] ?? {})) command.option(flags, meaning);
    return command.action(
      lazily(async () => (await import('./actions/steer.js')).steer.bind(undefined, verb)),
    );
  });
  const examples = [
    'undo deployment/shop --reason "it drops orders"',
    'undo deployment/shop --to-revision 3',
    'undo ops/db-scale-x7k2p',
    'undo run/upgrade-db-x7k2p',
  ];
  const undo = steering(userCommand('undo', 'Take a release, an operation or a run back at once', examples))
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
