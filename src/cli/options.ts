import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Level } from 'pino';
import { matchChoice } from '../api/core/annotations.js';
import { didYouMean } from '../api/core/names.js';
import { parseDuration, SECOND } from '../api/core/time.js';
import type { ClusterOptions } from '../kube/credentials.js';
import type { HttpAddress } from '../operator/probes.js';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const satisfies Level[];

export interface ServerOptions extends ClusterOptions {
  httpAddress?: HttpAddress;
  logLevel: Level;
}

/** A flag of a server, which can also be set as `SANDGLASS_<FLAG>`. */
export function setting(flags: string, description: string, parse?: (text: string) => unknown): Option {
  const option = new Option(flags, description);
  const variable = `SANDGLASS_${option.name().toUpperCase().replaceAll('-', '_')}`;
  // Manifests and charts often set a variable to nothing to mean that it is not set.
  if (process.env[variable] === '') Reflect.deleteProperty(process.env, variable);
  option.env(variable);
  return parse ? option.argParser(parse) : option;
}

export function withOptions(command: Command, options: Option[]): Command {
  for (const option of options) command.addOption(option);
  return command;
}

export function clusterOptions(): Option[] {
  return [
    setting('--kubeconfig <path>', "default: KUBECONFIG, the pod's service account, ~/.kube/config"),
    setting('--context <name>', 'the kubeconfig context to use'),
  ];
}

export function serverOptions(): Option[] {
  return [
    ...clusterOptions(),
    setting('--http-address <host:port>', 'serve /healthz, /readyz and /metrics here', httpAddress),
    setting('--log-level <level>', LOG_LEVELS.join(', '), choice(LOG_LEVELS)).default('info'),
  ];
}

export function choice<T extends string>(choices: readonly T[]): (text: string) => T {
  return (text) =>
    matchChoice(choices, text) ??
    invalid(`Expected one of ${choices.join(', ')}${didYouMean(choices, text)}.`);
}

export function matching(pattern: RegExp, expectation: string): (text: string) => string {
  return (text) => (pattern.test(text) ? text : invalid(expectation));
}

export function listOf<T>(parse: (text: string) => T): (text: string) => T[] {
  return (text) => {
    const entries = [...new Set(text.split(/[\s,]+/).filter(Boolean))];
    return entries.length > 0 ? entries.map(parse) : invalid('Expected names separated by commas.');
  };
}

/** For values that become part of an object's name. */
export const dnsLabel = matching(
  /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/,
  'Expected up to 63 lower-case letters, digits and dashes.',
);

export function dnsName(text: string): string {
  return text
    .replace(/^\.|\.$/g, '')
    .split('.')
    .map(dnsLabel)
    .join('.');
}

export function namespacePair(text: string): string {
  const pair = text.split(':');
  return pair.length === 2
    ? pair.map((name, index) => (index === 0 && name === '*' ? name : dnsLabel(name))).join(':')
    : invalid('Expected two namespaces, as in staging:backups.');
}

export function wholeSeconds(text: string): number {
  const seconds = (parseDuration(text) ?? 0) / SECOND;
  const isValid = Number.isInteger(seconds) && seconds >= 1 && seconds <= 86_400;
  return isValid ? seconds : invalid('Expected whole seconds from 1s to 24h, such as 15s or 2m.');
}

export function httpUrl(text: string): string {
  return /^https?:\/\//.test(text) && URL.canParse(text) ? text : invalid('Expected an http or https URL.');
}

function httpAddress(text: string): HttpAddress {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]:|([^:]*):)?(\d{1,5})$/.exec(text.trim()) ?? [];
  if (port === undefined || Number(port) > 65_535)
    invalid('Expected HOST:PORT, such as 127.0.0.1:8080 or :8080.');
  return { host: bracketed ?? (plain === '' ? undefined : plain), port: Number(port) };
}

export function invalid(expectation: string): never {
  throw new InvalidArgumentError(expectation);
}
