import assert from 'node:assert/strict';
import type { Command } from 'commander';
import { createProgram } from '../../src/cli/program.js';
import { labelSelector } from '../../src/cli/selector.js';
import { withSuggestion } from '../../src/cli/suggestion.js';
import { isSelected } from '../../src/domain/core/selector.js';

async function complaintAbout(args: string[]): Promise<string> {
  let said = '';
  const program = createProgram((problem) => (said = withSuggestion(problem, program, args)));
  await assert.rejects(program.parseAsync(args, { from: 'user' }));
  return said;
}

function pathsUnder(parent: Command, path: string[] = []): [string[], Command][] {
  return parent.commands
    .filter((command) => !command.name().startsWith('_'))
    .flatMap((command): [string[], Command][] => [
      [path, command],
      ...pathsUnder(command, [...path, command.name()]),
    ]);
}

describe('a slip of the keyboard gets a suggestion', () => {
  const slipped = (word: string) => `${word.slice(0, -1)}q`;
  const suggests = async (args: string[], meant: string) =>
    assert.match(await complaintAbout(args), new RegExp(`did you mean .*${meant}`, 'i'), args.join(' '));

  for (const [path, command] of pathsUnder(createProgram(() => undefined)))
    it(`in ${[...path, command.name()].join(' ')}, and in each of its flags`, async () => {
      await suggests([...path, slipped(command.name())], command.name());
      for (const flag of command.options.flatMap(({ long }) => long ?? []))
        for (const typed of [slipped(flag), `${slipped(flag)}=some-value`])
          await suggests([...path, command.name(), 'pod/web', typed], flag);
    });

  it('in a choice', () => suggests(['list', '-o', 'wdie'], 'wide'));
});

describe('a label selector', () => {
  const metadata = { name: 'a', uid: 'a', resourceVersion: '1', creationTimestamp: '' };
  const object = { metadata: { ...metadata, labels: { team: 'shop', 'example.com/tier': '' } } };
  const CASES = {
    '': true,
    'team=shop': true,
    'team == shop': true,
    'team=cart': false,
    'team!=shop': false,
    'other!=shop': true,
    'team=shop,example.com/tier=': true,
    'team in (cart, shop), !other': true,
    'team notin (cart,shop)': false,
    'team,other': false,
    '!team': false,
  };
  for (const [text, selects] of Object.entries(CASES))
    it(`"${text}" ${selects ? 'selects' : 'does not select'} team=shop`, () => {
      assert.equal(isSelected(object, labelSelector(text)), selects);
    });

  for (const text of ['team shop', 'team in (a', '=a', 'a=b=c', 'a,', '!a=b', 'a=b c', 'a>1'])
    it(`"${text}" is refused`, () => {
      assert.throws(() => labelSelector(text), /is none of key=value/);
    });
});
