import { Command, Option } from 'commander';
import { LIMITS } from '../api/core/limits.js';
import { parseDuration } from '../api/core/time.js';
import { choice, dnsLabel, invalid } from './options.js';

/** A command for a person, with kubectl's flags. Examples are given without the program's name. */
export function userCommand(
  name: string,
  description: string,
  examples: string[],
  formats = ['json', 'yaml'],
): Command {
  return new Command(name)
    .description(description)
    .option('-n, --namespace <name>', "default: the context's", dnsLabel)
    .option('--context <name>', 'the kubeconfig context to use')
    .option('--kubeconfig <path>', 'default: KUBECONFIG, or ~/.kube/config')
    .option('-o, --output <format>', formats.join(' or '), choice(formats))
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  sandglass ${example}`).join('\n')}`);
}

/** For one that creates a request. */
export function submitting(command: Command, dryRun = 'print the request'): Command {
  return command
    .option('--dry-run', `${dryRun}, and write nothing`)
    .addOption(reasonOption())
    .addOption(new Option('--wait').hideHelp().default(true))
    .option('--no-wait', "or --wait=false: print the request's name, and do not follow it")
    .addOption(timeoutOption());
}

export function reasonOption(): Option {
  return new Option('--reason <text>', 'why, for sandglass history').argParser((text) => {
    const reason = text.trim();
    const most = LIMITS.reasonCharacters;
    return reason && reason.length <= most ? reason : invalid(`Expected 1 to ${most} characters.`);
  });
}

export function timeoutOption(): Option {
  return new Option('--timeout <time>', 'stop following after this long, with exit code 3').argParser(
    duration,
  );
}

/** For a flag that may be repeated, or given a list. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((each) => each.trim())];
}

/** The same, with each value checked. */
export function repeatedOf(
  parse: (text: string) => string,
  limit: number,
): (text: string, earlier?: string[]) => string[] {
  return (text, earlier) => {
    const all = repeated(text, earlier).map(parse);
    return all.length > limit ? invalid(`Expected at most ${limit}.`) : all;
  };
}

/** Loads an action only when it is to run, and makes what it resolves to the exit code. */
export function lazily<A extends unknown[]>(
  load: () => Promise<(...args: A) => Promise<number>>,
): (...args: A) => Promise<void> {
  return async (...args) => {
    const action = await load();
    process.exitCode = await action(...args);
  };
}

/** kubectl's `--flag=false`, and its flags before the command, as commander takes them. */
export function normalised(args: string[]): string[] {
  const [first = ''] = args;
  const isLeading = /^(-n|--namespace|--context|--kubeconfig)(=|$)/.test(first);
  const length = first.includes('=') ? 1 : 2;
  if (isLeading && args.length > length)
    return [...normalised(args.slice(length)), ...normalised(args.slice(0, length))];
  return args.flatMap((arg) => {
    if (arg === '--wait=false') return '--no-wait';
    if (/^--dry-run=(false|none)$/.test(arg)) return [];
    return /^-[no]=/.test(arg)
      ? [arg.slice(0, 2), arg.slice(3)]
      : arg.replace(/^(--wait|--dry-run)=(true|client)$/, '$1');
  });
}

function duration(text: string): number {
  const ms = parseDuration(text);
  return ms !== undefined && ms < 2 ** 31
    ? ms
    : invalid('Expected a duration of up to 24 days, such as 90s or 10m.');
}
