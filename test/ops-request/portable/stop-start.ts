import assert from 'node:assert/strict';
import { clusters } from '../../../src/api/ops-request/kubeblocks.js';
import type { Scenario } from '../fixture/fixture.js';
import { census, itemsOf, outcomeOf, uidsOf } from './outcome.js';

export function stopStartScenarios(scenario: Scenario): void {
  scenario('Stop removes the pods and keeps the count, and Start brings as many back', async (fixture) => {
    const db = await fixture.cluster();
    const items = (verb: string) =>
      [0, 1].map((ordinal) => `main/${verb} Pod/${db.podName(ordinal)} Succeed`);

    const stopped = await outcomeOf(await db.request({ type: 'Stop' }));
    assert.deepEqual(census(stopped.pods), []);
    assert.deepEqual(itemsOf(stopped.status), items('Delete'));
    assert.equal((await stopped.list(clusters))[0]?.status?.phase, 'Stopped');
    const { stop, replicas } = await db.component();
    assert.deepEqual({ stop, replicas }, { stop: true, replicas: 2 });

    const started = await outcomeOf(await db.request({ type: 'Start' }));
    assert.deepEqual(census(started.pods), ['main-0', 'main-1']);
    assert.deepEqual(itemsOf(started.status), items('Create'));
    assert.equal((await started.list(clusters))[0]?.status?.phase, 'Running');
    assert.equal((await db.component()).stop, undefined);
  });

  scenario(
    'a change to a stopped component ends, and the Start behind it brings the change',
    async (fixture) => {
      const db = await fixture.cluster({ components: [{ replicas: 1 }, { name: 'other', replicas: 1 }] });
      const main = { componentName: 'main' };
      await (await db.request({ type: 'Stop', stop: [main] })).phase('Succeed');
      const reconfigures = [{ ...main, parameters: [{ key: 'max_connections', value: '200' }] }];
      assert.match(
        await (await db.request({ type: 'Reconfiguring', reconfigures })).refused(),
        /Start it first/,
      );
      const changes = [
        await db.restart({ restart: [main, { componentName: 'other' }] }),
        await db.request({
          type: 'VerticalScaling',
          verticalScaling: [{ ...main, requests: { cpu: '10m' } }],
        }),
        await db.request({
          type: 'Upgrade',
          upgrade: { components: [{ ...main, serviceVersion: '1.37.0' }] },
        }),
      ];
      const start = await db.request({ type: 'Start', start: [main] });

      for (const change of changes)
        assert.match((await change.phase('Succeed')).status?.components?.main?.message ?? '', /is stopped/);
      const { pods } = await outcomeOf(start);
      assert.deepEqual(census(pods), ['main-0', 'other-0']);
      const { image, resources } = pods[0]!.spec.containers[0]!;
      assert.deepEqual([image?.replace(/.*:/, ''), resources?.requests?.cpu], ['1.37', '10m']);
    },
  );

  scenario('naming one of two components leaves the other alone', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }, { name: 'other', replicas: 1 }] });
    const other = await db.podUids('other');
    const named = [{ componentName: 'main' }];

    const stopped = await outcomeOf(await db.request({ type: 'Stop', stop: named }));
    assert.deepEqual(uidsOf(stopped.pods), other);
    assert.equal(stopped.status.progress, '1/1');

    const started = await outcomeOf(await db.request({ type: 'Start', start: named }));
    assert.deepEqual(census(started.pods), ['main-0', 'other-0']);
    assert.deepEqual(await db.podUids('other'), other);
  });
}
