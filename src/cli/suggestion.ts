import type { Command } from 'commander';
import { didYouMean } from '../api/core/names.js';

/** Commander suggests no flag for `--flag=value`, and reports a required flag as missing when it is mistyped. */
export function withSuggestion(problem: string, program: Command, args: string[]): string {
  if (!/^(?:unknown|required) option/.test(problem) || problem.includes('Did you mean')) return problem;
  const command = args.reduce(
    (parent, word) =>
      parent.commands.find((each) => [each.name(), ...each.aliases()].includes(word)) ?? parent,
    program,
  );
  const known = command.options.flatMap(({ long }) => long ?? []);
  const flags = args.filter((arg) => arg.startsWith('--')).map((arg) => arg.split('=', 1).join());
  const unknown = flags.find((flag) => !known.includes(flag));
  const suggestion = didYouMean(known, unknown ?? '');
  return suggestion ? `unknown option '${unknown ?? ''}'${suggestion}` : problem;
}
