import assert from 'node:assert/strict';
import fc from 'fast-check';
import { LIMITS } from '../../src/api/core/limits.js';
import type { Parameter } from '../../src/api/runbook/schema.js';
import { readParameters, type Value } from '../../src/domain/runbook/parameters.js';
import { fill } from '../../src/domain/runbook/placeholders.js';
import { workOf } from '../../src/domain/runbook/work.js';
import { forAll } from '../support/property.js';

const AWKWARD = [
  '"}, "type": "Stop',
  "it's",
  '${params.n}',
  '$${x}',
  'a\nb: c',
  '$& $1 $(HOME)',
  '\\',
  '17',
  '',
];

describe("a run's parameter", () => {
  const read = (p: Parameter, given?: Record<string, unknown>) =>
    readParameters({ parameters: { p }, steps: [] }, given, 'spec.parameters');
  const [integer, boolean] = [{ type: 'integer' }, { type: 'boolean' }] as const;

  const taken: [Parameter, unknown, Value][] = [
    ...AWKWARD.map((text): [Parameter, unknown, Value] => [{}, text, text]),
    [{ default: 'a' }, undefined, 'a'],
    [{ default: 'a' }, '', ''],
    [{ pattern: '^[0-9.]+$' }, '17.10', '17.10'],
    [{ enum: ['a', 'b'] }, 'b', 'b'],
    [integer, 3, 3],
    [integer, ' -3 ', -3],
    [{ ...integer, default: 5 }, 0, 0],
    [{ ...integer, enum: ['1', 2] }, 1, 1],
    [boolean, 'True', true],
    [{ ...boolean, default: true }, false, false],
    [{ ...boolean, default: false }, undefined, false],
  ];
  for (const [parameter, given, p] of taken) {
    it(`declared as ${JSON.stringify(parameter)} and given ${JSON.stringify(given)} is ${JSON.stringify(p)}`, () => {
      assert.deepEqual(read(parameter, given === undefined ? undefined : { p: given }), { p });
    });
  }

  const refused: [Parameter, unknown, RegExp][] = [
    [{}, undefined, /is missing; expected a string/],
    [{}, 17.1, /is 17.1; expected .* in quotes if it looks like a number/],
    [{}, ['a'], /is \["a"\]; expected a string/],
    [{ default: 'a' }, null, /is null/],
    [{}, 'a'.repeat(LIMITS.messageCharacters + 1), /up to 4096 characters/],
    [{ pattern: '^[0-9.]+$' }, '17; rm', /a string that matches \^\[0-9.\]\+\$$/],
    [{ pattern: '^[0-9.]+$' }, '17\n', /a string that matches/],
    [{ pattern: '^[0-9.]+$' }, 'x\n17', /a string that matches/],
    [{ pattern: '^(a+)+$' }, `${'a'.repeat(4000)}!`, /a string that matches/],
    [{ enum: ['a', 'b'] }, 'A', /one of "a", "b"/],
    ...[1.5, '1e3', '0x10', '', true, 2 ** 53].map((given): [Parameter, unknown, RegExp] => [
      integer,
      given,
      /a whole number$/,
    ]),
    ...['yes', 1, ''].map((given): [Parameter, unknown, RegExp] => [boolean, given, /true or false$/]),
  ];
  for (const [parameter, given, expected] of refused) {
    it(`declared as ${JSON.stringify(parameter)} refuses ${JSON.stringify(given ?? String(given)).slice(0, 20)}, by its field`, () => {
      const problem = read(parameter, given === undefined ? {} : { p: given }) as string;
      assert.match(problem, /^spec\.parameters\.p is /);
      assert.match(problem, expected);
    });
  }

  for (const name of ['P', 'constructor', '__proto__']) {
    it(`that is named ${name}, and is not declared, is refused`, () => {
      assert.match(
        read({ default: 'a' }, { [name]: 'x' }) as string,
        new RegExp(`no parameter "${name}"; there is: p`),
      );
    });
  }
});

describe('a placeholder', () => {
  const bindings = { params: { s: 'text', n: 0, b: false }, target: 'orders' };

  const filled: [unknown, unknown][] = [
    ['${params.s}', 'text'],
    ['${params.n}', 0],
    ['${ params.b }', false],
    ['${params.n}${params.n}', '00'],
    [' ${params.b}', ' false'],
    ['${target.name}-${params.s}', 'orders-text'],
    ['$${params.s}', '${params.s}'],
    ['$HOME $(A) {b} $$', '$HOME $(A) {b} $$'],
    [{ a: [{ b: '${params.n}' }, 1, null] }, { a: [{ b: 0 }, 1, null] }],
  ];
  for (const [value, expected] of filled) {
    it(`in ${JSON.stringify(value)} gives ${JSON.stringify(expected)}`, () => {
      assert.deepEqual(fill(value, 'operation', bindings), expected);
    });
  }

  const refused: [object, RegExp][] = [
    [
      { a: ['${params.z}'] },
      /^operation\.a\[0\] has the unknown placeholder \$\{params\.z\}; there are: params\.s/,
    ],
    [{ a: '${params.constructor}' }, /^operation\.a has the unknown placeholder/],
    [{ a: '${target.namespace}' }, /^operation\.a has the unknown placeholder/],
    [{ a: '${}' }, /^operation\.a has the unknown placeholder/],
    [{ a: '${params.s' }, /^operation\.a has a placeholder with no \}/],
    [{ a: '${params.${params.s}}' }, /^operation\.a has a placeholder with no \}/],
    [{ a: { '${params.s}': 1 } }, /^operation\.a has a placeholder in a key/],
    [{ type: '${params.s}' }, /^operation\.type cannot be a placeholder/],
    [{ type: 'Re${params.s}' }, /^operation\.type cannot be a placeholder/],
    ...['kind', 'apiVersion', 'namespace', 'backupNamespace'].map((key): [object, RegExp] => [
      { a: [{ [key]: '${target.name}' }] },
      new RegExp(`^operation\\.a\\[0\\]\\.${key} cannot be a placeholder`),
    ]),
  ];
  for (const [value, message] of refused) {
    it(`in ${JSON.stringify(value)} is refused, by its field`, () => {
      assert.throws(() => fill(value, 'operation', bindings), { message });
    });
  }

  it('puts any text into a request as that text, and changes nothing else', () => {
    const operation = { type: 'Custom', clusterName: 'db', whole: '${params.s}', part: '<${params.s}>' };
    forAll(fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: 'binary' })), (s) => {
      const { spec } = workOf({ operation }, { params: { s, n: 1 } });
      assert.deepEqual(spec, { ...operation, whole: s, part: `<${s}>` });
    });
  });
});
