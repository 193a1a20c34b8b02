import assert from 'node:assert/strict';
import { clusters } from '../../../src/resources/ops-request/kubeblocks.js';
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
