import assert from 'node:assert/strict';
import type { OperatorConfig } from '../../src/operator/config.js';
import { identify } from '../../src/operator/identity.js';
import { withMock } from '../kube/helpers.js';

describe("an operator's identity", () => {
  it('is never guessed from the refusal of an API server that is starting', () => {
    const config = { installation: 'ours', clusterId: 'here', cluster: {} } as OperatorConfig;
    const review = { status: { userInfo: { username: 'system:serviceaccount:home:operator' } } };
    return withMock(
      ({ reply }, index) => (index === 0 ? reply(403, { reason: 'Forbidden' }) : reply(201, review)),
      async ({ kube }) => {
        await assert.rejects(identify(kube, config), /pass --namespace/);
        assert.deepEqual((await identify(kube, config)).lease, { namespace: 'home', name: 'ours-here' });
      },
    );
  });
});
