import assert from 'node:assert/strict';
import { refOf } from '../../../src/api/core/meta.js';
import { pods } from '../../../src/api/core/objects.js';
import type { Spec } from '../../../src/api/ops-request/wire.js';
import { isPodReady } from '../../../src/domain/core/pod.js';
import type { Scenario } from '../fixture/fixture.js';
import { detailsOf } from '../fixture/request.js';
import { census, itemsOf, outcomeOf, uidsOf } from './outcome.js';

function replace(name: string): Spec {
  const rebuildFrom = [{ componentName: 'main', inPlace: false, instances: [{ name }] }];
  return { type: 'RebuildInstance', rebuildFrom };
}

export function rebuildScenarios(scenario: Scenario): void {
  scenario('a rebuild takes a broken pod offline only once its replacement is available', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 3 }] });
    const [first, broken, third] = await db.pods();
    await Promise.all([db.hold(1), db.hold(3)]);
    await fixture.kube.delete(pods, refOf(broken!));
    await fixture.until(
      pods,
      db.podName(1),
      'to be back',
      ({ metadata }) => metadata.uid !== broken!.metadata.uid,
    );
    await db.until('to notice', ({ status }) => status?.components?.main?.phase === 'Updating');

    const request = await db.request(replace(db.podName(1)));
    await request.until('to name the new pod', (now) => detailsOf(now)[0]?.message?.includes(db.podName(3)));
    await fixture.until(pods, db.podName(3), 'to start', ({ status }) => status?.phase === 'Running');
    assert.equal((await db.component()).replicas, 4);
    await db.release(3);
    const outcome = await outcomeOf(request);

    assert.deepEqual(census(outcome.pods), ['main-0', 'main-2', 'main-3']);
    assert.deepEqual(uidsOf(outcome.pods).slice(0, 2), uidsOf([first!, third!]));
    assert.deepEqual(itemsOf(outcome.status), [`Pod/${db.podName(1)} Succeed`]);
    const { replicas, offlineInstances } = await db.component();
    assert.deepEqual({ replicas, offlineInstances }, { replicas: 3, offlineInstances: [db.podName(1)] });
    // The sandbox has one etcd, so the versions of all kinds lie on one line.
    const ready = (await fixture.versionsOf(pods, db.podName(3))).find(isPodReady)!;
    await db.phase('Running');
    const offline = db.versions.find(({ spec }) => spec.componentSpecs?.[0]?.offlineInstances?.length)!;
    assert.ok(Number(ready.metadata.resourceVersion) < Number(offline.metadata.resourceVersion));
    await db.queueIsFree();
  });

  scenario('a healthy pod is rebuilt only with force', async (fixture) => {
    const db = await fixture.cluster();
    const { generation } = (await db.read()).metadata;
    const refused = await db.request(replace(db.podName(0)));
    assert.match(await refused.refused(), /Running|force/);
    assert.equal((await db.read()).metadata.generation, generation);

    const forced = await db.request({ ...replace(db.podName(0)), force: true });
    assert.deepEqual(census((await outcomeOf(forced)).pods), ['main-1', 'main-2']);
  });
}
