import assert from 'node:assert/strict';
import { didYouMean, whatExists } from '../../src/api/core/names.js';

/** What was typed, what exists, and the suggestion. */
const CASES: [string, string[], string?][] = [
  ['ap', ['app', 'side'], 'app'],
  ['mian', ['main', 'proxy'], 'main'],
  ['shoq', ['shop', 'shops'], 'shop'],
  ['SHOP', ['shops', 'shop'], 'shop'],
  ['deplyomnet', ['deployment', 'daemonset'], 'deployment'],
  ['web-x7', ['web-x7k2p', 'db-x7k2p'], 'web-x7k2p'],
  ['db-2', ['db-0', 'db-1', 'db-1'], 'db-0 or db-1'],
  ['db-9', ['db-0', 'db-1', 'db-2', 'db-3']],
  ['cache', ['app', 'side']],
  ['web', ['db']],
  ['a', ['b']],
  ['', ['a']],
  ['app', ['app']],
];

describe('a mistyped name', () => {
  for (const [typed, names, meant] of CASES)
    it(`"${typed}" among ${names.join(', ')} suggests ${meant ?? 'nothing'}`, () => {
      assert.equal(didYouMean(names, typed), meant ? ` (did you mean ${meant}?)` : '');
    });

  it('is found beyond the names that are shown', () => {
    const names = [...Array.from({ length: 5000 }, (_, index) => `${'a'.repeat(240)}${index}`), 'shop'];
    assert.match(whatExists(names, 'shpo'), / and 4993 more \(did you mean shop\?\)$/);
    assert.equal(didYouMean(names, `${'a'.repeat(240)}wxyz`), '');
    assert.equal(didYouMean(names, 'a'.repeat(1e6)), '');
  });
});
