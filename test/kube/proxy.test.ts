import assert from 'node:assert/strict';
import fc from 'fast-check';
import { PROXY_RULES, proxyFor } from '../../src/kube/proxy.js';
import { forAll } from '../support/property.js';

/** Nothing is sent: the rule only compares names. */
const isProxied = (target: string, NO_PROXY: string) =>
  proxyFor(new URL(`https://${target}`), PROXY_RULES.https, { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY }) !==
  undefined;

describe('NO_PROXY', () => {
  const CASES: [string, string[], string[]][] = [
    ['', ['localhost:1', '127.0.0.1', '127.8.9.1', '[::1]', '[::ffff:127.0.0.1]'], ['a.test', '10.0.0.1']],
    ['*', ['a.test', '10.0.0.1'], []],
    ['A.test', ['a.test', 'b.a.test:6443'], ['ba.test', 'test']],
    ['.a.test', ['b.a.test'], ['a.test']],
    ['*.a.test', ['b.a.test'], ['a.test']],
    ['a.test:443', ['a.test'], ['a.test:6443']],
    [' a.test ,, b.test,', ['a.test', 'b.test'], ['c.test', 'c.test.']],
    ['10.96.0.0/12', ['10.96.0.1', '10.111.0.1'], ['10.112.0.1', 'a.test']],
    ['10.0.0.1,10.0.0.2:6443,0.3', ['10.0.0.1:1', '10.0.0.2:6443'], ['110.0.0.1', '10.0.0.2', '10.0.0.3']],
    [
      'fd00::/8,2001:db8::1,[2001:db8::2]:443',
      ['[fd00::1]', '[2001:db8:0::1]', '[2001:db8::2]'],
      ['[2001:db8::3]'],
    ],
    ['10.0.0.0/33,10.0.0.0/,/8,:443', [], ['10.0.0.1', 'a.test']],
  ];
  for (const [list, direct, proxied] of CASES) {
    it(`"${list}" exempts only ${direct.join(' ') || 'loopback'}`, () => {
      assert.deepEqual(
        [...direct, ...proxied].filter((target) => isProxied(target, list)),
        proxied,
      );
    });
  }

  it('is not spoilt by any other entry, however long', () => {
    const piece = fc.constantFrom('.', ':', '/', '[', ']', '1', '::', ' ', '10.0.0.0', '%', 'a');
    const run = fc.tuple(piece, fc.constantFrom(1, 1, 2, 20_000)).map(([text, times]) => text.repeat(times));
    forAll(fc.array(run), (runs) => assert.ok(!isProxied('10.0.0.1', `${runs.join('')},10.0.0.1`)));
  });
});
