import type { Command } from 'commander';
import type { ListOptions } from './actions/list.js';
import type { StatusOptions } from './actions/status.js';
import type { TimelineOptions } from './actions/timeline.js';
import type { DoctorOptions } from './doctor/doctor.js';
import { dnsLabel, httpUrl, setting } from './options.js';
import type { ArchiveOptions } from './temporal/archive.js';
import type { UnstickOptions } from './unstick/unstick.js';
import { exiting, timeoutOption, userCommand } from './user-options.js';

// The commands that explain requests, and get you out of trouble.

const REQUEST = ['<request...>', 'KIND/NAME of the request, or of its target'] as const;
const TARGET = ['<target...>', 'pod/NAME, deployment/NAME or another workload, or cluster/NAME'] as const;

export function inspectCommands(): Command[] {
  const clusterId = (): ReturnType<typeof setting> =>
    setting('--cluster-id <name>', "the operator's, if it has one of its own", dnsLabel);
  return [
    userCommand('list', 'List requests, and what each waits for', ['list', 'list -A', 'list ops -o json'])
      .alias('ls')
      .argument('[kind...]', 'default: all')
      .option('-A, --all-namespaces', 'in every namespace')
      .action(
        exiting(async (kinds: string[], options: ListOptions) =>
          (await import('./actions/list.js')).list(kinds, options),
        ),
      ),

    userCommand('status', 'Show how a request stands, and why', [
      'status deployment/shop --watch',
      'status ops/restart-db',
    ])
      .argument(...REQUEST)
      .option('-w, --watch', 'follow it to its end, and exit as it ends')
      .addOption(timeoutOption())
      .action(
        exiting(async (words: string[], options: StatusOptions) =>
          (await import('./actions/status.js')).status(words, options),
        ),
      ),

    userCommand('timeline', "Draw a request's steps and waits, from Temporal", [
      'timeline crr/web-x7k2p',
      'timeline deployment/shop --open',
    ])
      .argument(...REQUEST)
      .option('--open', 'show it in the Temporal UI')
      .addOption(setting('--temporal-ui-url <url>', "default: the operator's", httpUrl))
      .addOption(clusterId())
      .action(
        exiting(async (words: string[], options: TimelineOptions) =>
          (await import('./actions/timeline.js')).timeline(words, options),
        ),
      ),

    userCommand('history', 'List what was done to a target, from Temporal', [
      'history pod/web',
      'history cluster/db',
    ])
      .argument(...TARGET)
      .addOption(clusterId())
      .action(
        exiting(async (words: string[], options: ArchiveOptions) =>
          (await import('./actions/history.js')).history(words, options),
        ),
      ),
  ];
}

export function rescueCommands(): Command[] {
  return [
    userCommand('doctor', 'Check the installation, and say how to mend it', ['doctor', 'doctor --uninstall'])
      .option('--uninstall', 'list what removing Sandglass would strand')
      .option('--installation <name>', 'check only this one', dnsLabel)
      .action(
        exiting(async (options: DoctorOptions) => (await import('./doctor/doctor.js')).doctor(options)),
      ),

    userCommand('unstick', 'Take our marks off a target, with the operator down', [
      'unstick deployment/shop',
      'unstick cluster/db --yes',
    ])
      .argument(...TARGET)
      .option('-y, --yes', 'do not ask')
      .option('--dry-run', 'say what would happen, and write nothing')
      .action(
        exiting(async (words: string[], options: UnstickOptions) =>
          (await import('./unstick/unstick.js')).unstick(words, options),
        ),
      ),
  ];
}
