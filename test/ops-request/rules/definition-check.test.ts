import assert from 'node:assert/strict';
import { DEFINITION_FINALIZER } from '../../../src/api/ops-definition/wire.js';
import { check, type Context } from '../../../src/domain/ops-definition/check.js';

describe("an OpsDefinition's decisions", () => {
  for (const [what, expression, deletionTimestamp, expected] of [
    ['a precondition that parses is Available', '{{ true }}', undefined, ['Available', 'Succeeded', 0]],
    ['one that does not is Unavailable', '{{ true', undefined, ['Unavailable', 'Failed', 0]],
    ['one that is deleted only loses its finalizer', '{{ true', 'now', [undefined, undefined, 1]],
  ] as const) {
    it(what, () => {
      const metadata = { deletionTimestamp, finalizers: [DEFINITION_FINALIZER] };
      const object = { metadata, spec: { preConditions: [{ rule: { expression } }] } };
      const { state, result, changes = [] } = check({ object } as Context);
      assert.deepEqual([state?.status?.phase, result.outcome, changes.length], expected);
    });
  }
});
