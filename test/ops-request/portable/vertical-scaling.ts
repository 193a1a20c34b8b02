import assert from 'node:assert/strict';
import type { Pod } from '../../../src/api/core/objects.js';
import type { Resources } from '../../../src/api/ops-request/wire.js';
import { eventually } from '../../support/eventually.js';
import type { TestCluster } from '../fixture/cluster.js';
import type { Scenario } from '../fixture/fixture.js';
import type { TestRequest } from '../fixture/request.js';
import { census, outcomeOf } from './outcome.js';

const SMALL = { requests: { memory: '16Mi' }, limits: { memory: '64Mi' } };
const BIG = { requests: { memory: '32Mi' }, limits: { memory: '128Mi' } };

export function verticalScalingScenarios(scenario: Scenario): void {
  scenario('a VerticalScaling succeeds once every pod has the new resources', async (fixture) => {
    const db = await fixture.cluster({ components: [{ resources: SMALL }] });
    const { status, pods } = await outcomeOf(await scale(db, BIG));

    assert.deepEqual(census(pods), ['main-0', 'main-1']);
    assert.deepEqual(memoryOf(pods), ['32Mi 128Mi', '32Mi 128Mi']);
    assert.equal(status.progress, '2/2');
    assert.deepEqual(status.lastConfiguration?.components?.main, SMALL);
  });

  scenario(
    'cancelled after one pod has changed, it ends once the old resources are back',
    async (fixture) => {
      const db = await fixture.cluster({ components: [{ resources: SMALL }] });
      await Promise.all([db.hold(0), db.hold(1)]);
      const request = await scale(db, BIG);
      await eventually('a pod to change', async () => memoryOf(await db.pods()).includes('32Mi 128Mi'));
      await request.cancel();
      await request.phase('Cancelling');
      await Promise.all([db.release(0), db.release(1)]);

      const { pods } = await outcomeOf(request, 'Cancelled');
      assert.deepEqual(census(pods), ['main-0', 'main-1']);
      assert.deepEqual(memoryOf(pods), ['16Mi 64Mi', '16Mi 64Mi']);
      await request.ends('Cancelled', 'CancelSucceed');
      assert.deepEqual((await db.component()).resources, SMALL);
    },
  );

  scenario('a request above its limit is refused, with no write', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    const { spec } = await db.read();
    const request = await scale(db, { requests: { memory: '1Gi' }, limits: { memory: '512Mi' } });
    assert.match(await request.refused(), /requests\.memory/);
    assert.deepEqual((await db.read()).spec, spec);
  });
}

function scale(db: TestCluster, resources: Resources): Promise<TestRequest> {
  return db.request({ type: 'VerticalScaling', verticalScaling: [{ componentName: 'main', ...resources }] });
}

/** The request and the limit of each. */
function memoryOf(pods: Pod[]): string[] {
  return pods.map(({ spec }) => {
    const { requests, limits } = spec.containers[0]?.resources ?? {};
    return `${requests?.memory} ${limits?.memory}`;
  });
}
