import assert from 'node:assert/strict';
import { pods } from '../../../src/api/core/objects.js';
import { clusters } from '../../../src/api/ops-request/kubeblocks.js';
import { Annotation } from '../../../src/api/ops-request/wire.js';
import { isPodReady } from '../../../src/domain/core/pod.js';
import { detailsOf } from '../fixture/request.js';
import { behave, type Scenario, SINGLE } from './helpers.js';

export function restarts(scenario: Scenario): void {
  scenario('A Restart whose pod keeps crashing fails after 30 s, naming the pod', async (fixture) => {
    const db = await fixture.cluster();
    fixture.backend.crash(fixture.namespace, db.podName(1));
    const restart = await db.restart();

    assert.match(await restart.ends('Failed', 'OpsRequestFailed', 40_000), new RegExp(db.podName(1)));
    const ended = await restart.read();
    const { completionTimestamp, components } = ended.status!;
    assert.ok(Date.parse(completionTimestamp!) - Date.parse(components!.main!.lastFailedTime!) >= 30_000);
    assert.deepEqual(
      detailsOf(ended).map(({ status }) => status),
      ['Pending', 'Failed'],
    );
    await db.queueIsFree();
  });

  scenario('A Restart outlasts a crash that heals, though the component was Failed', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    fixture.backend.crash(fixture.namespace, db.podName(0));
    const restart = await db.restart();
    await restart.until(
      'to see the failure',
      ({ status }) => status?.components?.main?.lastFailedTime,
      10_000,
    );
    await db.release(0);

    assert.equal((await restart.phase('Succeed')).status?.progress, '1/1');
    assert.deepEqual(await restart.events('Failed'), []);
  });

  scenario('Of two Restarts on a lagging Cluster, each waits for new pods of its own', async (fixture) => {
    const db = await fixture.cluster();
    await behave(db, { lag: '1500' });
    const [first, second] = [await db.restart(), await db.restart()];
    for (const restart of [first, second]) await restart.phase('Succeed');
    const clusterVersions = await fixture.versionsOf(clusters, db.name);
    const podVersions = await Promise.all([0, 1].map((at) => fixture.versionsOf(pods, db.podName(at))));

    for (const restart of [first, second]) {
      const endedAt = Number(
        restart.versions.find(({ status }) => status?.phase === 'Succeed')!.metadata.resourceVersion,
      );
      const written = clusterVersions.find(
        (cluster) => cluster.metadata.generation === (restart === first ? 2 : 3),
      )!;
      const stamp = written.spec.componentSpecs![0]!.annotations![Annotation.restart];
      const served = podVersions
        .flat()
        .filter(
          (pod) =>
            pod.metadata.annotations?.[Annotation.restart] === stamp &&
            isPodReady(pod) &&
            Number(pod.metadata.resourceVersion) > Number(written.metadata.resourceVersion) &&
            Number(pod.metadata.resourceVersion) < endedAt,
        );
      assert.equal(new Set(served.map((pod) => pod.metadata.uid)).size, 2, restart.name);
    }
  });

  scenario(
    'A pod that is replaced before KubeBlocks has seen the Restart does not count',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      const [old] = await db.pods();
      await behave(db, { lag: '600000' });
      const restart = await db.restart();
      await restart.phase('Running');

      await fixture.kube.delete(pods, old!.metadata, { graceSeconds: 0 });
      const { name, namespace, labels } = old!.metadata;
      await fixture.kube.create(pods, { metadata: { name, namespace, labels }, spec: old!.spec });
      const impostor = await fixture.until(pods, name, 'to be ready', isPodReady);
      await behave(db, { lag: '0' });

      await restart.phase('Succeed');
      assert.notDeepEqual(await db.podUids(), [impostor.metadata.uid]);
    },
  );
}
