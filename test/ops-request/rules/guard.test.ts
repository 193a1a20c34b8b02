import assert from 'node:assert/strict';
import { type Binding, policyBindings } from '../../../src/api/core/admission.js';
import type { Reader } from '../../../src/api/core/change.js';
import { GUARD, type OpsRequest } from '../../../src/api/ops-request/wire.js';
import { checkGuard } from '../../../src/domain/ops-request/guard.js';

const at = (second: number) => ({
  name: GUARD,
  uid: 'uid',
  resourceVersion: '1',
  creationTimestamp: new Date(second * 1000).toISOString(),
});
const binding = (spec: Binding['spec'] = {}, second = 0): Binding => ({
  metadata: at(second),
  spec: { policyName: GUARD, validationActions: ['Deny'], ...spec },
});
const POLICY = { metadata: at(0) };
const REQUEST = { metadata: at(100), spec: { type: 'Custom' } } as OpsRequest;

describe('the guard of requests that run a pod', () => {
  const cases: [title: string, policy: object | undefined, binding: Binding | undefined, refusal?: RegExp][] =
    [
      ['is in force', POLICY, binding()],
      [
        'has the empty selectors that the API server fills in',
        POLICY,
        binding({ matchResources: { namespaceSelector: {}, objectSelector: {} } }),
      ],
      ['has no policy', undefined, binding(), /is not installed/],
      ['has no binding', POLICY, undefined, /is not installed/],
      ['binds another policy', POLICY, binding({ policyName: 'other' }), /is not installed/],
      ['only warns', POLICY, binding({ validationActions: ['Warn', 'Audit'] }), /does not deny/],
      [
        'leaves namespaces out',
        POLICY,
        binding({ matchResources: { namespaceSelector: { matchLabels: { a: 'b' } } } }),
        /only some/,
      ],
      [
        'leaves objects out',
        POLICY,
        binding({
          matchResources: { objectSelector: { matchExpressions: [{ key: 'a', operator: 'Exists' }] } },
        }),
        /only some/,
      ],
      [
        'leaves resources out',
        POLICY,
        binding({ matchResources: { excludeResourceRules: [{}] } }),
        /only some/,
      ],
      ['was bound after the request came', POLICY, binding({}, 101), /Create the request again/],
      ['was made after the request came', { metadata: at(101) }, binding(), /Create the request again/],
      ['may not have been loaded when the request came', POLICY, binding({}, 99), /Create the request again/],
    ];
  for (const [title, policy, bound, refusal] of cases) {
    it(`${refusal ? 'refuses' : 'admits'} a request where it ${title}`, async () => {
      const find = (resource: unknown) => Promise.resolve(resource === policyBindings ? bound : policy);
      const outcome = await checkGuard({ find } as unknown as Reader, REQUEST);
      assert.match(outcome?.condition.message ?? 'admitted', refusal ?? /^admitted$/);
    });
  }

  const env = [{ name: 'THREADS', value: '4' }];
  const specs: [spec: object, field?: string][] = [
    [{ type: 'DataScript' }, 'spec.type'],
    [{ type: 'Restore', restore: { env } }, 'spec.restore.env'],
    [{ type: 'RebuildInstance', rebuildFrom: [{}, { restoreEnv: env }] }, 'spec.rebuildFrom'],
    [
      { type: 'HorizontalScaling', horizontalScaling: [{ scaleOut: { fromBackup: { restoreEnv: env } } }] },
      'spec.horizontalScaling',
    ],
    [{ type: 'Restore', restore: { env: [] } }],
    [{ type: 'HorizontalScaling', horizontalScaling: [{ scaleOut: { fromBackup: {} } }] }],
  ];
  for (const [spec, field] of specs) {
    it(`is ${field ? 'needed' : 'not needed'} for ${JSON.stringify(spec)}`, async () => {
      const reader = { find: () => Promise.resolve(undefined) } as unknown as Reader;
      const outcome = await checkGuard(reader, { ...REQUEST, spec } as OpsRequest);
      assert.equal(outcome?.condition.message.slice(0, field?.length), field);
    });
  }
});
