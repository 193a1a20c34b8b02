import assert from 'node:assert/strict';
import { services } from '../../../src/api/core/objects.js';
import type { TestCluster } from '../fixture/cluster.js';
import type { Scenario } from '../fixture/fixture.js';
import type { TestRequest } from '../fixture/request.js';
import { outcomeOf } from './outcome.js';

export function exposeScenarios(scenario: Scenario): void {
  scenario(
    'a NodePort is done when its Service exists, and its removal when that is gone',
    async (fixture) => {
      const db = await fixture.cluster({ components: [{ replicas: 1 }] });
      const service = await serviceAtEnd(db, await expose(db, 'Enable', 'NodePort'));
      assert.equal(service?.spec.type, 'NodePort');
      assert.deepEqual(
        service.spec.ports?.map(({ port }) => port),
        [80],
      );

      assert.equal(await serviceAtEnd(db, await expose(db, 'Disable', 'NodePort')), undefined);
      assert.deepEqual((await db.read()).spec.services ?? [], []);
    },
  );

  scenario('a LoadBalancer is done only when it has an ingress', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    const request = await expose(db, 'Enable', 'LoadBalancer');
    const name = `${db.name}-main-outside`;
    await fixture.until(services, name, 'to exist', () => true);
    await request.until('to count it as not done', ({ status }) => status?.progress === '0/1');
    await db.phase('Running');

    const ingress = [{ hostname: 'db.invalid' }];
    await fixture.patch(services, name, { status: { loadBalancer: { ingress } } }, { subresource: 'status' });
    assert.deepEqual((await serviceAtEnd(db, request))?.status?.loadBalancer?.ingress, ingress);
  });

  scenario('a Service that the API server would refuse fails the request with no write', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    const request = await expose(db, 'Enable', 'ClusterIP', { annotations: { 'no key': 'x' } });
    assert.match(await request.refused(), /^spec\.expose\[0\]\.services\[0\]: Service .* is invalid.*no key/);
    assert.equal((await db.read()).spec.services, undefined);
  });

  scenario('a node port out of range is taken back, and the Cluster goes on', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    const request = await expose(db, 'Enable', 'NodePort', { ports: [{ port: 80, nodePort: 80 }] });
    assert.match(await request.ends('Failed', 'OpsRequestFailed'), /nodePort.*not in the valid range/);
    assert.deepEqual((await db.read()).spec.services ?? [], []);
    assert.equal((await serviceAtEnd(db, await expose(db, 'Enable', 'NodePort')))?.spec.type, 'NodePort');
  });

  scenario('the name of a Service that Expose did not make is refused', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    const metadata = { namespace: fixture.namespace, name: `${db.name}-main-outside` };
    await fixture.kube.create(services, { metadata, spec: { ports: [{ port: 80 }] } });
    for (const action of ['Enable', 'Disable']) {
      assert.match(
        await (await expose(db, action, 'NodePort')).refused(),
        /services\[0\]\.name: Service .* exists/,
      );
    }
  });
}

function expose(db: TestCluster, action: string, serviceType: string, more = {}): Promise<TestRequest> {
  const entry = {
    componentName: 'main',
    switch: action,
    services: [{ name: 'outside', serviceType, ...more }],
  };
  return db.request({ type: 'Expose', expose: [entry] });
}

async function serviceAtEnd(db: TestCluster, request: TestRequest) {
  const { status, list } = await outcomeOf(request);
  assert.equal(status.progress, '1/1');
  return (await list(services)).find(({ metadata }) => metadata.name === `${db.name}-main-outside`);
}
