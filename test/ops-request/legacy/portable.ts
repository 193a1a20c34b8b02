import assert from 'node:assert/strict';
import { type Pod, services } from '../../../src/api/core/objects.js';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from '../fixture/fixture.js';
import { conditionOf } from '../fixture/request.js';
import { census, itemsOf, outcomeOf, uidsOf } from '../portable/outcome.js';
import { MISSING_VERSION, NEW_VERSION, OLD_VERSION } from './catalog.js';
import {
  CONFIGURED,
  CONTENT,
  expose,
  having,
  MAIN,
  PARAMETER,
  reconfigure,
  scaleTo,
  SINGLE,
  statusOf,
} from './helpers.js';
import { clusters, configMaps, OPS_TYPE, SNAPSHOT } from './wire.js';

// With a CPU limit, or the real KubeBlocks writes one of 0 into the Cluster.
const SMALL = { requests: { cpu: '10m', memory: '16Mi' }, limits: { cpu: '1', memory: '64Mi' } };
const BIG = { requests: { cpu: '10m', memory: '32Mi' }, limits: { cpu: '1', memory: '128Mi' } };
const GROW = { type: 'VerticalScaling', verticalScaling: [{ ...MAIN, ...BIG }] };

const limitsOf = (pods: Pod[]) => pods.map(({ spec }) => spec.containers[0]?.resources?.limits?.memory);

/** They run against the stand-in and against the real legacy KubeBlocks. */
export function portable(scenario: Scenario): void {
  scenario(
    'A Restart passes through each phase, and succeeds once every pod is new and ready',
    async (fixture) => {
      const db = await fixture.cluster(having({ replicas: 3 }));
      const old = await db.podUids();
      const request = await db.restart();
      const { status, pods } = await outcomeOf(request);

      assert.deepEqual(census(pods), ['main-0', 'main-1', 'main-2']);
      assert.equal(new Set([...old, ...uidsOf(pods)]).size, 6);
      assert.deepEqual(request.phases, ['Pending', 'Creating', 'Running', 'Succeed']);
      assert.equal(status.progress, '3/3');
      assert.deepEqual(
        itemsOf(status),
        [0, 1, 2].map((ordinal) => `Pod/${db.podName(ordinal)} Succeed`),
      );
      assert.deepEqual(
        status.conditions?.map(({ type, status: holds, reason }) => `${type} ${holds} ${reason}`),
        [
          'Progressing True OpsRequestProgressingStarted',
          'Validated True ValidateOpsRequestPassed',
          'Restarting True RestartStarted',
          'Succeed True OpsRequestProcessedSuccessfully',
        ],
      );
      const { labels, ownerReferences, finalizers } = await eventually('the request to settle', async () => {
        const { metadata } = await request.read();
        return metadata.labels?.['sandglass.dev/works-on'] === '' && metadata;
      });
      assert.deepEqual(labels, {
        'app.kubernetes.io/instance': db.name,
        [OPS_TYPE]: 'Restart',
        'sandglass.dev/works-on': '',
      });
      assert.deepEqual(ownerReferences, [
        { apiVersion: 'apps.kubeblocks.io/v1alpha1', kind: 'Cluster', name: db.name, uid: db.ref.uid },
      ]);
      assert.deepEqual(finalizers, ['opsrequest.kubeblocks.io/finalizer']);
      await db.queueIsFree();
    },
  );

  scenario('Stop keeps the counts in an annotation, and Start brings them back', async (fixture) => {
    const db = await fixture.cluster(having({}, { name: 'side', replicas: 1 }));
    const stop = await db.request({ type: 'Stop' });
    const stopped = await outcomeOf(stop);
    assert.deepEqual([census(stopped.pods), stopped.status.progress], [[], '3/3']);
    const snapshot = (await db.phase('Stopped')).metadata.annotations?.[SNAPSHOT];
    assert.deepEqual(JSON.parse(snapshot!), { main: 2, side: 1 });
    const last = (await statusOf(stop)).lastConfiguration?.components?.main;
    assert.deepEqual(
      [last?.replicas, last?.targetResources?.pods.toSorted()],
      [2, [db.podName(0), db.podName(1)]],
    );

    const start = await db.request({ type: 'Start' });
    const started = await outcomeOf(start);
    assert.deepEqual(
      [census(started.pods), started.status.progress],
      [['main-0', 'main-1', 'side-0'], '3/3'],
    );
    assert.equal((await start.read()).metadata.annotations?.[SNAPSHOT], snapshot);
    assert.equal((await db.read()).metadata.annotations?.[SNAPSHOT], undefined);
  });

  scenario('A scaling succeeds once the new pods are ready, or the old ones gone', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const out = await outcomeOf(await db.request(scaleTo(3)));
    const items = [1, 2].map((ordinal) => `Pod/${db.podName(ordinal)} Succeed`);
    assert.deepEqual(census(out.pods), ['main-0', 'main-1', 'main-2']);
    assert.deepEqual([out.status.progress, itemsOf(out.status)], ['2/2', items]);
    assert.equal(out.status.lastConfiguration?.components?.main?.replicas, 1);

    // A busy manager can report the Cluster as Updating for longer than a success waits.
    await db.phase('Running');
    const back = await outcomeOf(await db.request(scaleTo(1)));
    assert.deepEqual(census(back.pods), ['main-0']);
    assert.deepEqual([back.status.progress, itemsOf(back.status)], ['2/2', items]);
  });

  scenario('A cancelled scale-out restores the count, and ends once its pod is gone', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await db.hold(1);
    const request = await db.request(scaleTo(2));
    await eventually('the new pod', async () => (await db.podNames()).includes(db.podName(1)));
    await request.cancel();

    assert.deepEqual(census((await outcomeOf(request, 'Cancelled')).pods), ['main-0']);
    await request.ends('Cancelled', 'CancelSucceed');
    assert.deepEqual(request.phases.slice(-2), ['Cancelling', 'Cancelled']);
    assert.equal((await db.component()).replicas, 1);
    await db.queueIsFree();
  });

  scenario('A VerticalScaling succeeds once every pod has the new resources', async (fixture) => {
    const db = await fixture.cluster(having({ resources: SMALL }));
    const { status, pods } = await outcomeOf(await db.request(GROW));

    assert.deepEqual(
      [census(pods), limitsOf(pods)],
      [
        ['main-0', 'main-1'],
        ['128Mi', '128Mi'],
      ],
    );
    assert.equal(status.progress, '2/2');
    assert.deepEqual(status.lastConfiguration?.components?.main?.limits, SMALL.limits);
    assert.deepEqual((await fixture.get(clusters, db.name)).spec.componentSpecs?.[0]?.classDefRef, {
      class: '',
    });
  });

  scenario(
    'Cancelled after one pod has changed, it ends once the old resources are back',
    async (fixture) => {
      const db = await fixture.cluster(having({ resources: SMALL }));
      await db.hold(1);
      const request = await db.request(GROW);
      await eventually('a pod to change', async () => limitsOf(await db.pods()).includes('128Mi'));
      await request.cancel();
      await request.phase('Cancelling');
      await db.release(1);

      const { pods } = await outcomeOf(request, 'Cancelled');
      assert.deepEqual(
        [census(pods), limitsOf(pods)],
        [
          ['main-0', 'main-1'],
          ['64Mi', '64Mi'],
        ],
      );
      await request.ends('Cancelled', 'CancelSucceed');
      assert.deepEqual((await db.component()).resources, SMALL);
    },
  );

  scenario(
    'An Upgrade changes clusterVersionRef, records the old one, and has its own condition',
    async (fixture) => {
      const db = await fixture.cluster();
      const request = await db.request({ type: 'Upgrade', upgrade: { clusterVersionRef: NEW_VERSION } });
      const { status, pods } = await outcomeOf(request);

      assert.deepEqual([census(pods), status.progress], [['main-0', 'main-1'], '2/2']);
      assert.deepEqual(
        pods.map(({ spec }) => spec.containers[0]?.image),
        ['busybox:1.37', 'busybox:1.37'],
      );
      assert.equal((await fixture.get(clusters, db.name)).spec.clusterVersionRef, NEW_VERSION);
      assert.equal((await statusOf(request)).lastConfiguration?.clusterVersionRef, OLD_VERSION);
      assert.equal(conditionOf(await request.read(), 'VersionUpgrading')?.reason, 'VersionUpgradeStarted');
    },
  );

  scenario('An Upgrade to a missing image fails and says so, and the next gets through', async (fixture) => {
    const db = await fixture.cluster();
    const upgrade = (clusterVersionRef: string) =>
      db.request({ type: 'Upgrade', upgrade: { clusterVersionRef } });
    const bad = await upgrade(MISSING_VERSION);
    assert.match(
      await bad.ends('Failed', 'OpsRequestFailed', 40_000),
      /is failing: container app .*busybox:missing/,
    );

    const { pods } = await outcomeOf(await upgrade(NEW_VERSION));
    assert.deepEqual(
      pods.map(({ spec }) => spec.containers[0]?.image),
      ['busybox:1.37', 'busybox:1.37'],
    );
  });

  scenario('A Reconfiguring succeeds once both configurations are rendered', async (fixture) => {
    const db = await fixture.cluster(CONFIGURED);
    const request = await db.request(reconfigure({ server: PARAMETER, extra: CONTENT }));
    const { list } = await outcomeOf(request);
    const { progress, reconfiguringStatus } = await statusOf(request);
    assert.deepEqual(
      reconfiguringStatus?.configurationStatus.map(({ status }) => status),
      ['Finished', 'Finished'],
    );
    // KubeBlocks may call a configuration Finished before it has counted its pods.
    assert.match(progress, /^([12])\/\1$/);
    const rendered = await list(configMaps);
    const dataOf = (name: string) =>
      rendered.find(({ metadata }) => metadata.name === `${db.name}-main-${name}`)?.data;
    assert.match(dataOf('server')?.['my.cnf'] ?? '', /max_connections=200/);
    assert.equal(dataOf('extra')?.['notes.txt'], 'new');
  });

  scenario('A Service that the API server would refuse fails the request with no write', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const request = await db.request(expose({ name: 'Node_Port', serviceType: 'NodePort' }));
    assert.match(await request.refused(), /^spec\.expose\[0\]\.services\[0\]: Service .* is invalid/);
    assert.equal((await db.component()).services, undefined);
  });

  scenario('A Restart that names a component without replicas ends', async (fixture) => {
    const db = await fixture.cluster(having({ replicas: 1 }, { name: 'side', replicas: 1 }));
    await db.edit(({ spec }) => (spec.componentSpecs![1]!.replicas = 0));
    await db.until('to have stopped it', ({ status }) => status?.components?.side?.phase === 'Stopped');
    const restart = await db.restart({
      restart: [MAIN, { componentName: 'side' }],
      ttlSecondsBeforeAbort: 60,
    });
    assert.equal((await restart.phase('Succeed')).status?.progress, '1/1');
  });

  scenario('A NodePort is done when it exists, and its removal when it is gone', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const typeAfter = async (spec: ReturnType<typeof expose>) => {
      const { list } = await outcomeOf(await db.request(spec));
      return (await list(services)).find(({ metadata }) => metadata.name === `${db.name}-main-node`)?.spec
        .type;
    };
    assert.equal(await typeAfter(expose({ name: 'node', serviceType: 'NodePort' })), 'NodePort');
    assert.equal(await typeAfter(expose()), undefined);
  });
}
