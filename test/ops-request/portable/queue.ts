import assert from 'node:assert/strict';
import type { TestCluster } from '../fixture/cluster.js';
import type { OpsFixture, Scenario } from '../fixture/fixture.js';
import type { TestRequest } from '../fixture/request.js';

export function queueScenarios(scenario: Scenario): void {
  scenario(
    "requests of the Cluster's lane wait and run in order, while an Expose runs at once",
    async (fixture) => {
      const { db, head } = await heldRestart(fixture);
      const componentName = 'main';
      const waiters: TestRequest[] = [];
      for (const spec of [
        { type: 'VerticalScaling', verticalScaling: [{ componentName, requests: { memory: '16Mi' } }] },
        { type: 'Stop' },
        { type: 'Start' },
      ]) {
        const waiter = await db.request(spec);
        await waiter.queued();
        waiters.push(waiter);
      }
      assert.deepEqual(await db.queue(), [
        { name: head.name, type: 'Restart' },
        { name: waiters[0]?.name, type: 'VerticalScaling', inQueue: true },
        { name: waiters[1]?.name, type: 'Stop', inQueue: true },
        { name: waiters[2]?.name, type: 'Start', inQueue: true },
      ]);

      const services = [{ name: 'inside', serviceType: 'ClusterIP' }];
      const expose = await db.request({
        type: 'Expose',
        expose: [{ componentName, switch: 'Enable', services }],
      });
      await expose.phase('Succeed');
      assert.deepEqual(
        waiters.map(({ phases }) => phases),
        [['Pending'], ['Pending'], ['Pending']],
      );

      await db.release(0);
      const line = [head, ...waiters];
      for (const request of line) await request.phase('Succeed');
      const moments = line.flatMap((request) => [
        versionAt(request, 'Creating'),
        versionAt(request, 'Succeed'),
      ]);
      assert.deepEqual(
        moments,
        moments.toSorted((a, b) => a - b),
      );
      await db.queueIsFree();
    },
  );

  scenario('with 20 entries in the queue, the next request is refused', async (fixture) => {
    const { db } = await heldRestart(fixture);
    const waiters = await Promise.all(Array.from({ length: 19 }, () => db.restart()));
    for (const waiter of waiters) await waiter.queued();
    const full = await db.queue();
    assert.equal(full?.length, 20);

    assert.match(await (await db.restart()).refused(), /20/);
    assert.deepEqual(await db.queue(), full);
    await db.delete();
  });
}

async function heldRestart(fixture: OpsFixture): Promise<{ db: TestCluster; head: TestRequest }> {
  const db = await fixture.cluster({ components: [{ replicas: 1 }] });
  await db.hold(0);
  const head = await db.restart();
  await head.phase('Running');
  return { db, head };
}

function versionAt({ versions }: TestRequest, phase: string): number {
  return Number(versions.find(({ status }) => status?.phase === phase)!.metadata.resourceVersion);
}
