import { Command } from 'commander';
import { choice } from './options.js';
import type { UserOptions } from './session.js';

const BASH = `_sandglass() {
  mapfile -t COMPREPLY < <(sandglass __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  [[ \${COMPREPLY[0]} == */ ]] && compopt -o nospace
  return 0
}
complete -F _sandglass sandglass`;

const SCRIPTS = {
  bash: BASH,
  zsh: `_sandglass() {
  local -a found=(\${(f)"$(sandglass __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -S '' -- \${(M)found:#*/}
  compadd -- \${found:#*/}
}
compdef _sandglass sandglass`,
  fish: `complete -c sandglass -f -a '(sandglass __complete -- (commandline -opc)[2..] (commandline -ct) 2>/dev/null)'`,
};

export function completionCommand(): Command {
  return new Command('completion')
    .description('Print the completion script for a shell')
    .argument('<shell>', 'bash, zsh or fish', choice(Object.keys(SCRIPTS)))
    .addHelpText('after', '\nExamples:\n  source <(sandglass completion bash)')
    .action((shell: keyof typeof SCRIPTS) => console.log(SCRIPTS[shell]));
}

/** What the scripts call. The last word is the one being typed. */
export function completeCommand(program: Command): Command {
  return new Command('__complete').argument('[words...]').action(async (words: string[]) => {
    const typed = words.at(-1) ?? '';
    const command = words
      .slice(0, -1)
      .reduce(
        (parent, word) =>
          parent.commands.find((each) => [each.name(), ...each.aliases()].includes(word)) ?? parent,
        program,
      );
    const candidates = await candidatesFor(command, typed, words).catch(() => []);
    // A name from the cluster goes onto the user's command line.
    for (const each of candidates) if (each.startsWith(typed) && /^[\w./-]+$/.test(each)) console.log(each);
  });
}

async function candidatesFor(command: Command, typed: string, words: string[]): Promise<string[]> {
  const help = command.createHelp();
  if (typed.startsWith('-')) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  const flag = command.options.find(
    ({ short, long, required }) => required && [short, long].includes(words.at(-2) ?? ''),
  );
  if (flag?.long === '--output') return ['json', 'yaml'];
  if (flag) return [];
  if (command.name() === 'completion') return Object.keys(SCRIPTS);
  if (command.commands.length > 0) return help.visibleCommands(command).map((each) => each.name());
  if (command.registeredArguments.length === 0 || command.parent?.name() === 'notify') return [];
  // These take a name with no kind.
  const implied =
    command.parent?.name() === 'ops' ? 'cluster' : command.name() === 'run' ? 'runbook' : undefined;
  if (command.name() === 'list') return kindsFor(command);
  if (!typed.includes('/') && !implied) return (await kindsFor(command)).map((kind) => `${kind}/`);

  const after = (...flags: string[]): string | undefined =>
    words.find((_, index) => flags.includes(words[index - 1] ?? ''));
  const options: UserOptions = {
    namespace: after('-n', '--namespace'),
    context: after('--context'),
    kubeconfig: after('--kubeconfig'),
  };
  const [{ Session }, { isTarget, viewsNamed, resourcesNamed, TARGETS }] = await Promise.all([
    import('./session.js'),
    import('./references.js'),
  ]);
  const kind = implied ?? typed.replace(/\/.*/, '');
  const resources = isTarget({ kind, name: '' })
    ? resourcesNamed(kind, TARGETS)
    : viewsNamed(kind).map((each) => each.kind.resource);
  const session = await Session.open(options);
  const objects = (await Promise.all(resources.map((resource) => session.list(resource)))).flat();
  return objects.map(({ metadata }) => (implied ? metadata.name : `${kind}/${metadata.name}`));
}

async function kindsFor(command: Command): Promise<string[]> {
  const { DESCRIPTORS } = await import('../kinds/index.js');
  const { WORKLOADS } = await import('../api/workloads.js');
  const requests = DESCRIPTORS.flatMap(({ shortNames }) => shortNames?.[0] ?? []);
  const targets = DESCRIPTORS.flatMap((each) => each.targets ?? []).map(({ kind }) => kind.toLowerCase());
  const runs = ['run', 'runbook'];
  const workloads = WORKLOADS.map(({ kind }) => kind.toLowerCase());
  const byCommand: Record<string, string[] | undefined> = {
    list: requests,
    restart: ['pod', ...workloads],
    release: workloads,
    reject: runs,
    skip: runs,
    history: [...targets, ...runs],
    unstick: [...targets, ...runs],
  };
  return [...new Set(byCommand[command.name()] ?? [...requests, ...targets])];
}
