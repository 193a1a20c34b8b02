import assert from 'node:assert/strict';
import { specForCopy } from '../../../src/domain/ops-request/operations/cluster-copy.js';

describe('the copy of a recorded Cluster', () => {
  it("has none of the original's addresses, pod names or certificates, in a component or a shard", () => {
    const original = () => ({
      tls: true,
      issuer: { name: 'KubeBlocks' },
      offlineInstances: ['origin-main-1'],
      services: [{ name: 'client', serviceType: 'LoadBalancer', annotations: { address: '192.0.2.1' } }],
    });
    const copy = specForCopy({ componentSpecs: [original()], shardings: [{ template: original() }] }, 'copy');
    const bare = { services: [{ name: 'client', serviceType: 'ClusterIP' }] };
    assert.deepEqual(JSON.parse(JSON.stringify(copy)), {
      componentSpecs: [bare],
      shardings: [{ template: bare }],
    });
  });
});
