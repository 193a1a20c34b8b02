import assert from 'node:assert/strict';
import type { Spec } from '../../src/api/release-policy/wire.js';
import { isCondition } from '../../src/domain/batch-release/condition.js';
import { specProblem } from '../../src/domain/release-policy/release.js';
import { workloadTypeOf } from '../../src/domain/workloads/workload-ref.js';
import { BROKEN, fieldOf, SOUND, specWith, SUBTLY_BROKEN } from './specs.js';

function problemOf(more: Partial<Spec>): string | undefined {
  const spec = specWith(more);
  const type = workloadTypeOf(spec.workloadRef);
  return (isCondition(type) ? type : specProblem(spec, type))?.message;
}

describe('a stored policy', () => {
  it('has no problem if it is sound', () => {
    assert.deepEqual(SOUND.map(problemOf).filter(Boolean), []);
  });

  for (const broken of [...BROKEN, ...SUBTLY_BROKEN]) {
    it(`names the field in ${JSON.stringify(broken)}`, () => {
      assert.match(problemOf(broken) ?? 'nothing', new RegExp(`^${fieldOf(broken)}`));
    });
  }
});
