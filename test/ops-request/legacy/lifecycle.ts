import assert from 'node:assert/strict';
import { Annotation } from '../../../src/api/ops-request/wire.js';
import { eventually } from '../../support/eventually.js';
import { TestRequest } from '../fixture/request.js';
import { census, itemsOf, outcomeOf, rolesOf, uidsOf } from '../portable/outcome.js';
import {
  assertUnwritten,
  behave,
  expand,
  having,
  MAIN,
  resize,
  scaleTo,
  type Scenario,
  script,
  SINGLE,
  stuck,
  switchTo,
  withVolume,
} from './helpers.js';
import { clusters, OPS_TYPE, requests } from './wire.js';

export function restarts(scenario: Scenario): void {
  scenario('A Restart whose pod keeps crashing fails after 30 s, naming the pod', async (fixture) => {
    const db = await fixture.cluster();
    fixture.backend.crash(fixture.namespace, db.podName(1));
    const restart = await db.restart();

    assert.match(await restart.ends('Failed', 'OpsRequestFailed', 40_000), new RegExp(db.podName(1)));
    const status = (await restart.read()).status!;
    assert.ok(
      Date.parse(status.completionTimestamp!) - Date.parse(status.components!.main!.lastFailedTime!) >=
        30_000,
    );
    assert.deepEqual(itemsOf(status), [`Pod/${db.podName(0)} Pending`, `Pod/${db.podName(1)} Failed`]);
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

  scenario(
    'Of two Restarts on a lagging Cluster, each waits for new pods of its own, and for their roles',
    async (fixture) => {
      const db = await fixture.cluster(having({ componentDefRef: 'replicated', replicas: 3 }));
      await behave(db, 'lag', '1500');
      const seen = await db.podUids();
      // One after the other, since here a second request is refused and not queued.
      for (let count = 0; count < 2; count++) {
        const { pods } = await outcomeOf(await db.restart());
        assert.deepEqual(census(pods), ['main-0', 'main-1', 'main-2']);
        assert.deepEqual(rolesOf(pods), ['primary', 'secondary', 'secondary']);
        seen.push(...uidsOf(pods));
      }
      assert.equal(new Set(seen).size, 9);
    },
  );

  scenario('A status from before the write gives no outcome', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await behave(db, 'lag', '2000');
    const { pods } = await outcomeOf(await db.request(resize('10m')));
    assert.deepEqual(
      [census(pods), pods[0]?.spec.containers[0]?.resources?.requests],
      [['main-0'], { cpu: '10m' }],
    );
  });
}

export function admission(scenario: Scenario): void {
  scenario('A request for no Cluster fails with ClusterNotFound, and can be deleted', async (fixture) => {
    const request = await TestRequest.create(fixture, {
      type: 'Restart',
      clusterRef: 'absent',
      restart: [MAIN],
    });
    assert.match(await request.refused('ClusterNotFound'), /absent/);
    await request.delete();
    await request.gone();
  });

  scenario('A request that has succeeded keeps its status when its Cluster goes', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const request = await db.restart({}, { finalizers: ['example.com/keep'] });
    const { status } = await request.phase('Succeed');
    await db.delete();
    await eventually('the Cluster to go', () => fixture.clusters.of(db.ref.uid).goneAt);
    await request.delete();
    const released = await fixture.until(
      requests,
      request.name,
      'to be released',
      ({ metadata }) => metadata.finalizers?.length === 1,
    );
    assert.deepEqual(released.status, status);
  });

  scenario('An unknown component is refused for each type that names one, with no write', async (fixture) => {
    const db = await fixture.cluster(having(withVolume()));
    const absent = { componentName: 'absent' };
    const configurations = [{ name: 'extra', keys: [{ key: 'notes.txt', fileContent: 'x' }] }];
    for (const spec of [
      { type: 'Restart', restart: [absent] },
      scaleTo(2, 'absent'),
      resize('10m', 'absent'),
      expand('11Gi', 'data', 'absent'),
      { type: 'Reconfiguring', reconfigure: { ...absent, configurations } },
      { type: 'Expose', expose: [{ ...absent, services: [] }] },
      switchTo('*', 'absent'),
      script(absent),
    ]) {
      assert.match(await (await db.request(spec)).refused(), /absent/, spec.type);
    }
    await assertUnwritten(db);
  });

  scenario('A request above its limit, or an unknown version, is refused with no write', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const verticalScaling = [{ ...MAIN, requests: { memory: '1Gi' }, limits: { memory: '512Mi' } }];
    assert.match(await (await db.request({ type: 'VerticalScaling', verticalScaling })).refused(), /memory/);
    const upgrade = await db.request({ type: 'Upgrade', upgrade: { clusterVersionRef: 'absent' } });
    assert.match(await upgrade.refused(), /absent/);
    await assertUnwritten(db);
  });

  scenario('The owner is set even if both labels are there already', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const labels = { 'app.kubernetes.io/instance': db.name, [OPS_TYPE]: 'Restart' };
    const { metadata } = await (await db.restart({}, { labels })).phase('Succeed');
    assert.deepEqual(
      metadata.ownerReferences?.map(({ uid }) => uid),
      [db.ref.uid],
    );
  });

  scenario(
    'On an Updating Cluster a Restart fails, sooner with a short wait, or starts once it is Running',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      await db.hold(1);
      await db.edit(({ spec }) => (spec.componentSpecs![0]!.replicas = 2));
      await db.phase('Updating');
      assert.match(await (await db.restart()).refused(), /Updating/);

      const impatient = await db.restart({ ttlSecondsBeforeAbort: 3 });
      assert.match(await impatient.refused(), /ttlSecondsBeforeAbort/);
      const { metadata, status } = await impatient.read();
      assert.ok(Date.parse(status!.completionTimestamp!) - Date.parse(metadata.creationTimestamp) >= 3000);

      const rebuild = await db.restart({ ttlSecondsBeforeAbort: 60 });
      await rebuild.phase('Pending');
      await db.release(1);
      assert.equal((await rebuild.phase('Succeed')).status?.progress, '2/2');
    },
  );

  scenario(
    'Beside a running Restart a VerticalScaling is refused, and a VolumeExpansion runs',
    async (fixture) => {
      const db = await fixture.cluster(having(withVolume()));
      const restart = await stuck(db);
      // With a wait, so that it is not the Cluster's phase that refuses it.
      const scaling = await db.request({ ...resize('10m'), ttlSecondsBeforeAbort: 600 });
      assert.match(await scaling.refused(), new RegExp(restart.name));
      await (await db.request(expand('11Gi'))).phase('Succeed');
      assert.equal(
        (await db.read()).metadata.annotations?.[Annotation.queue],
        `[{"name":"${restart.name}","type":"Restart"}]`,
      );
      await db.release(0);
      await restart.phase('Succeed');
      await db.queueIsFree();
    },
  );

  scenario('Of requests made together, one runs and the rest are refused', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await behave(db, 'lag', '600000');
    const all = await Promise.all([2, 3, 4].map((replicas) => db.request(scaleTo(replicas))));
    const settled = await Promise.all(
      all.map((each) =>
        each.until('to run or fail', ({ status }) => ['Running', 'Failed'].includes(status?.phase ?? '')),
      ),
    );
    assert.deepEqual(settled.map(({ status }) => status?.phase).sort(), ['Failed', 'Failed', 'Running']);
    assert.equal((await db.read()).metadata.generation, 2);
  });

  scenario('An entry whose request is gone refuses nobody', async (fixture) => {
    const annotations = { [Annotation.queue]: '[{"name":"long-gone","type":"Restart"}]' };
    const db = await fixture.cluster({ ...SINGLE, metadata: { annotations } });
    assert.equal((await (await db.request(scaleTo(2))).phase('Succeed')).status?.progress, '1/1');
    await db.queueIsFree();
  });
}

export function outcomes(scenario: Scenario): void {
  scenario(
    'The TTL deletes a success that long after its end, and neither a failure nor with 0',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      const failed = await db.request({ ...scaleTo(2, 'absent'), ttlSecondsAfterSucceed: 1 });
      await failed.refused();
      const kept = await db.restart({ ttlSecondsAfterSucceed: 0 });
      await kept.phase('Succeed');
      const request = await db.restart({ ttlSecondsAfterSucceed: 2 });
      const { status } = await request.phase('Succeed');

      assert.ok((await request.gone()) >= Date.parse(status!.completionTimestamp!) + 2000);
      for (const each of [failed, kept])
        assert.equal((await each.read()).metadata.deletionTimestamp, undefined);
    },
  );

  scenario('A deleted request stays while it is Running', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const request = await stuck(db);
    await request.delete();
    assert.equal((await request.read()).status?.phase, 'Running');
    await db.release(0);
    await request.gone();
    assert.deepEqual([request.phases.at(-1), await db.queue()], ['Succeed', undefined]);
  });

  scenario(
    'A Pending request goes at once if deleted, is Cancelled if cancelled, and writes nothing',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      await db.edit(({ spec }) => (spec.componentSpecs![0]!.replicas = 0));
      const { metadata } = await db.phase('Stopped');
      const waiting = { ...scaleTo(2), ttlSecondsBeforeAbort: 600 };
      const deleted = await db.request(waiting);
      await deleted.phase('Pending');
      await deleted.delete();
      await deleted.gone();

      const cancelled = await db.request(waiting);
      await cancelled.phase('Pending');
      await cancelled.cancel();
      await cancelled.phase('Cancelled');
      assert.deepEqual(cancelled.phases, ['Pending', 'Cancelled']);
      await db.queueIsFree();
      assert.equal((await db.read()).metadata.generation, metadata.generation);
    },
  );

  scenario("Another writer's edits, and fields that we do not know, survive our writes", async (fixture) => {
    const unknown = { replicas: 1, enabledLogs: ['slow'], serviceAccountName: 'theirs' };
    const db = await fixture.cluster({ components: [unknown] });
    const path = `/apis/${clusters.apiVersion}/namespaces/${fixture.namespace}/clusters/${db.name}`;
    const logs = [...unknown.enabledLogs];
    for (const spec of [resize('10m'), scaleTo(2)]) {
      await db.phase('Running');
      const request = await db.request(spec);
      // Its write comes next, so these race with it.
      await request.until('to start', ({ status }) => status?.startTimestamp);
      for (let count = 0; count < 3; count++) {
        const body = [
          { op: 'add', path: '/spec/componentSpecs/0/enabledLogs/-', value: `log-${logs.length}` },
        ];
        logs.push(body[0]!.value);
        await fixture.kube.request({
          method: 'PATCH',
          path,
          contentType: 'application/json-patch+json',
          body,
        });
      }
      await request.phase('Succeed');
    }
    const component = await db.component();
    assert.deepEqual(component, {
      ...component,
      ...unknown,
      enabledLogs: logs,
      replicas: 2,
      resources: { requests: { cpu: '10m' } },
    });
  });
}
