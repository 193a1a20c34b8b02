import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { held } from './held.js';
import { offered, ofSchema, type Schema } from './offered.js';

const SNAPSHOT = packageFile('test/surface/promised.txt');

const promised = () => readFileSync(SNAPSHOT, 'utf8').split('\n').filter(Boolean);
const without = (lines: string[], others: string[]) => lines.filter((line) => !others.includes(line));

describe('the public surface', () => {
  let facts: string[];

  before(async () => {
    facts = [...(await offered()), ...(await held())];
    // It only ever adds, so recording cannot hide a removal.
    if (process.env.RECORD_SURFACE)
      writeFileSync(SNAPSHOT, `${[...new Set([...promised(), ...facts])].sort().join('\n')}\n`);
  });

  it('keeps all that was ever offered, and every name that a history or an object holds', () => {
    assert.deepEqual(without(promised(), facts), []);
  });

  it('has nothing that is not recorded: add it with RECORD_SURFACE=1', () => {
    assert.deepEqual(without(facts, promised()), []);
  });

  it('counts a field that is removed, retyped, narrowed or made required as lost', () => {
    const mode = { type: 'string', enum: ['a', 'b'] };
    const lost = (schema: Schema) => without(ofSchema({ properties: { mode } }, ''), ofSchema(schema, ''));
    assert.equal(lost({}).length, 4);
    assert.deepEqual(lost({ properties: { mode: { ...mode, type: 'integer' } } }), ['.mode: string']);
    assert.deepEqual(lost({ properties: { mode: { ...mode, enum: ['a'] } } }), ['.mode: may be b']);
    assert.deepEqual(lost({ properties: { mode }, required: ['mode'] }), ['.mode: optional']);
    assert.deepEqual(lost({ properties: { mode, more: mode } }), []);
  });
});
