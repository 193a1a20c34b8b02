import assert from 'node:assert/strict';
import fc from 'fast-check';
import { isRecord } from '../../src/api/core/annotations.js';
import { diff } from '../../src/kube/merge-patch.js';

/** RFC 7386. */
function applyPatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const result = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else result.set(key, applyPatch(result.get(key), value));
  }
  return Object.fromEntries(result);
}

const { document } = fc.letrec<{ document: Record<string, unknown>; value: unknown }>((tie) => ({
  document: fc.dictionary(fc.constantFrom('a', 'b', 'constructor', 'toString'), tie('value'), {
    maxKeys: 3,
    noNullPrototype: true,
  }),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(0, 1, '', 'x', false),
    fc.array(fc.nat(1), { maxLength: 2 }),
    tie('document'),
  ),
}));

describe('a merge patch', () => {
  it('turns any document into any other', () => {
    const property = fc.property(document, document, (before, after) => {
      assert.deepEqual(applyPatch(before, JSON.parse(JSON.stringify(diff(before, after) ?? {}))), after);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it('is absent between documents that are the same JSON', () => {
    const property = fc.property(document, (same) => diff(same, { ...same, unset: undefined }) === undefined);
    fc.assert(property, { seed: 1 });
  });

  it('names only what differs', () => {
    assert.deepEqual(diff({ a: { b: 1, c: 1 }, d: [1] }, { a: { b: 1, c: 2 }, d: [1] }), { a: { c: 2 } });
  });
});
