import assert from 'node:assert/strict';
import type { Scaling } from '../../../src/domain/ops-request/operations/scaling-plan.js';
import { eventually } from '../../support/eventually.js';
import type { TestCluster } from '../fixture/cluster.js';
import type { Scenario } from '../fixture/fixture.js';
import type { TestRequest } from '../fixture/request.js';
import { census, itemsOf, outcomeOf } from './outcome.js';

export function horizontalScalingScenarios(scenario: Scenario): void {
  scenario('a scale-out from 3 to 5 succeeds once both new pods are ready', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 3 }] });
    const { status, pods } = await outcomeOf(await scale(db, { scaleOut: { replicaChanges: 2 } }));

    assert.deepEqual(census(pods), ['main-0', 'main-1', 'main-2', 'main-3', 'main-4']);
    assert.equal(status.progress, '2/2');
    assert.deepEqual(
      itemsOf(status),
      [3, 4].map((ordinal) => `main/Create Pod/${db.podName(ordinal)} Succeed`),
    );
    assert.equal(status.lastConfiguration?.components?.main?.replicas, 3);
    assert.equal((await db.component()).replicas, 5);
  });

  scenario('a named instance goes offline, and comes back online', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 3 }] });
    const names = [db.podName(1)];

    const offline = await outcomeOf(await scale(db, { scaleIn: { onlineInstancesToOffline: names } }));
    assert.deepEqual(census(offline.pods), ['main-0', 'main-2']);
    assert.deepEqual((await db.component()).offlineInstances, names);

    // A scaling does not wait for the Cluster's phase, which the next request needs.
    await db.phase('Running');
    const online = await outcomeOf(await scale(db, { scaleOut: { offlineInstancesToOnline: names } }));
    assert.deepEqual(census(online.pods), ['main-0', 'main-1', 'main-2']);
    const { replicas, offlineInstances = [] } = await db.component();
    assert.deepEqual({ replicas, offlineInstances }, { replicas: 3, offlineInstances: [] });
  });

  scenario('a result outside the replicasLimit is refused, with no write', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    const { spec } = await db.read();
    assert.match(await (await scale(db, { scaleOut: { replicaChanges: 8 } })).refused(), /replicasLimit/);
    assert.match(await (await scale(db, { scaleIn: { replicaChanges: 1 } })).refused(), /replicasLimit/);
    assert.deepEqual((await db.read()).spec, spec);
  });

  scenario(
    'a request queued behind a scaling is not refused for the phase that the scaling left',
    async (fixture) => {
      const db = await fixture.cluster({ components: [{ replicas: 1 }] });
      const out = await scale(db, { scaleOut: { replicaChanges: 1 } });
      const back = await scale(db, { scaleIn: { replicaChanges: 1 } });
      const restart = await db.restart();

      assert.deepEqual(census((await outcomeOf(out)).pods), ['main-0', 'main-1']);
      assert.deepEqual(census((await outcomeOf(back)).pods), ['main-0']);
      await restart.phase('Succeed');
    },
  );

  scenario('a cancelled scale-out restores the count, and ends once its pod is gone', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    await db.hold(1);
    const request = await scale(db, { scaleOut: { replicaChanges: 1 } });
    await eventually('the new pod', async () => (await db.podNames()).includes(db.podName(1)));
    await request.cancel();

    const { pods } = await outcomeOf(request, 'Cancelled');
    assert.deepEqual(census(pods), ['main-0']);
    await request.ends('Cancelled', 'CancelSucceed');
    assert.deepEqual(request.phases.slice(-2), ['Cancelling', 'Cancelled']);
    assert.equal((await db.component()).replicas, 1);
    await db.queueIsFree();
  });

  scenario('cancelling a queued scaling writes no spec', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    await db.hold(0);
    const head = await db.restart();
    await head.phase('Running');
    const { generation } = (await db.read()).metadata;
    const request = await scale(db, { scaleOut: { replicaChanges: 1 } });
    await request.queued();
    await request.cancel();

    await request.ends('Cancelled', 'CancelSucceed');
    assert.deepEqual(request.phases, ['Pending', 'Cancelled']);
    await db.release(0);
    await head.phase('Succeed');
    await db.queueIsFree();
    assert.equal((await db.read()).metadata.generation, generation);
  });
}

function scale(db: TestCluster, scaling: Partial<Scaling>): Promise<TestRequest> {
  return db.request({
    type: 'HorizontalScaling',
    horizontalScaling: [{ componentName: 'main', ...scaling }],
  });
}
