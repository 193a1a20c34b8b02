import assert from 'node:assert/strict';
import { clusters, type ComponentSpec } from '../../../src/api/ops-request/kubeblocks.js';
import { resize, scaleOut, type Scenario, SINGLE, stuck } from './helpers.js';

export function otherWriters(scenario: Scenario): void {
  scenario("Another writer's edits, and fields that we do not know, survive our writes", async (fixture) => {
    const unknown = { env: [{ name: 'MODE', value: 'strict' }], disableExporter: true };
    const db = await fixture.cluster({ components: [{ replicas: 1, ...unknown }] });
    const requests = [await db.restart(), await db.request(resize('10m')), await db.request(scaleOut(1))];

    const edits: string[] = [];
    const edit = async () => {
      const key = `edit-${edits.length}`;
      edits.push(key);
      const path = `/apis/${clusters.apiVersion}/namespaces/${fixture.namespace}/clusters/${db.name}`;
      const body = [{ op: 'add', path: '/spec/componentSpecs/0/env/-', value: { name: key, value: 'kept' } }];
      await fixture.kube.request({
        method: 'PATCH',
        path,
        contentType: 'application/json-patch+json',
        body,
      });
    };
    for (const request of requests) {
      // Its write comes next, so these race with it.
      await request.until('to start', ({ status }) => status?.startTimestamp);
      for (let count = 0; count < 3; count++) await edit();
    }
    for (const request of requests) await request.phase('Succeed');

    const { env, disableExporter, replicas, resources } = (await db.component()) as typeof unknown &
      ComponentSpec;
    assert.deepEqual(
      env.map(({ name }) => name),
      ['MODE', ...edits],
    );
    assert.deepEqual([disableExporter, replicas, resources], [true, 2, { requests: { cpu: '10m' } }]);
  });

  scenario('An edit of the spec after the start is ignored', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const request = await stuck(db, resize('10m'));
    await request.patch({ spec: { verticalScaling: resize('20m').verticalScaling } });
    await db.release(0);

    await request.phase('Succeed');
    assert.deepEqual((await db.component()).resources, { requests: { cpu: '10m' } });
  });
}
