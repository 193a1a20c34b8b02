import type { Command } from 'commander';
import { dnsLabel, httpUrl, setting } from './options.js';
import { labelSelector } from './selector.js';
import { lazily, timeoutOption, userCommand } from './user-options.js';

// The commands that explain requests, and get you out of trouble.

const REQUEST = ['<request...>', 'KIND/NAME of the request, or of its target'] as const;
const TARGET = [
  '<target...>',
  'pod/NAME, deployment/NAME or another workload, cluster/NAME, runbook/NAME or run/NAME',
] as const;

export function inspectCommands(): Command[] {
  const clusterId = (): ReturnType<typeof setting> =>
    setting('--cluster-id <name>', "the operator's, if it has one of its own", dnsLabel);
  return [
    userCommand(
      'list',
      'List requests, and what each waits for',
      ['list', 'list -A --watch', 'list -o wide -l team=shop', 'list ops -o json'],
      ['json', 'yaml', 'wide'],
    )
      .alias('ls')
      .argument('[kind...]', 'default: all')
      .option('-A, --all-namespaces', 'in every namespace')
      .option('-l, --selector <labels>', 'only those with these labels, as for kubectl', labelSelector)
      .option('-w, --watch', 'then print a line for each change, until Ctrl-C')
      .action(lazily(async () => (await import('./actions/list.js')).list)),

    userCommand('status', 'Show how a request stands, and why', [
      'status deployment/shop --watch',
      'status ops/restart-db',
    ])
      .argument(...REQUEST)
      .option('-w, --watch', 'follow it to its end, and exit as it ends')
      .addOption(timeoutOption())
      .action(lazily(async () => (await import('./actions/status.js')).status)),

    userCommand('timeline', "Draw a request's steps and waits, from Temporal", [
      'timeline crr/web-x7k2p',
      'timeline deployment/shop --open',
    ])
      .argument(...REQUEST)
      .option('--open', 'show it in the Temporal UI')
      .addOption(setting('--temporal-ui-url <url>', "default: the operator's", httpUrl))
      .addOption(clusterId())
      .action(lazily(async () => (await import('./actions/timeline.js')).timeline)),

    userCommand('history', 'List what was done to a target, by whom and why', [
      'history pod/web',
      'history cluster/db',
    ])
      .argument(...TARGET)
      .addOption(clusterId())
      .action(lazily(async () => (await import('./actions/history.js')).history)),
  ];
}

export function rescueCommands(): Command[] {
  return [
    userCommand('doctor', 'Check the installation, and say how to mend it', ['doctor', 'doctor --uninstall'])
      .option('--uninstall', 'list what removing Sandglass would strand')
      .option('--installation <name>', 'check only this one', dnsLabel)
      .action(lazily(async () => (await import('./doctor/doctor.js')).doctor)),

    userCommand('unstick', 'Take our marks off a target, with the operator down', [
      'unstick deployment/shop',
      'unstick cluster/db --yes',
    ])
      .argument(...TARGET)
      .option('-y, --yes', 'do not ask')
      .option('--dry-run', 'say what would happen, and write nothing')
      .action(lazily(async () => (await import('./unstick/unstick.js')).unstick)),
  ];
}
