import assert from 'node:assert/strict';
import { pods } from '../../../src/api/core/objects.js';
import { backups, clusters } from '../../../src/api/ops-request/kubeblocks.js';
import { type FrozenSpec, Label } from '../../../src/api/ops-request/wire.js';
import { DATA, PREFIX } from '../../../src/sandbox/kubeblocks/behaviour.js';
import { eventually } from '../../support/eventually.js';
import { uniqueName } from '../../support/fixture.js';
import type { OpsFixture } from '../fixture/fixture.js';
import { queueIn } from '../fixture/queue.js';
import { TestRequest } from '../fixture/request.js';
import { assertUnwritten, type Scenario, SINGLE } from './helpers.js';

const RESTORE_FROM = 'kubeblocks.io/restore-from-backup';
const MAIN = { name: 'main', componentDef: 'plain', serviceVersion: '1.36.0', replicas: 1 };

/** A Completed dump of a Cluster `origin`, which no longer exists. */
export async function recordedBackup(
  fixture: OpsFixture,
  spec: object = {},
  labels = {},
  status = {},
  annotations = {},
): Promise<string> {
  const name = uniqueName('nightly');
  const snapshot = {
    metadata: { name: 'origin', annotations },
    spec: { terminationPolicy: 'Delete', componentSpecs: [MAIN], ...spec },
  };
  await fixture.kube.create(backups, {
    metadata: {
      namespace: fixture.namespace,
      name,
      labels: { [Label.component]: 'main', ...labels },
      annotations: { 'kubeblocks.io/cluster-snapshot': JSON.stringify(snapshot) },
    },
    spec: { backupPolicyName: 'origin', backupMethod: 'dump' },
  });
  const backupMethod = { name: 'dump', actionSetName: 'dump' };
  const target = { podSelector: { strategy: 'Any' }, selectedTargetPods: ['origin-main-0'] };
  await fixture.patch(
    backups,
    name,
    { status: { phase: 'Completed', backupMethod, target, ...status } },
    { subresource: 'status' },
  );
  return name;
}

export function restoreAs(
  fixture: OpsFixture,
  clusterName: string,
  restore: FrozenSpec['restore'],
): Promise<TestRequest> {
  return TestRequest.create(fixture, { clusterName, type: 'Restore', restore });
}

export function restores(scenario: Scenario): void {
  scenario('Restore goes on while KubeBlocks loads the data into a Cluster that runs', async (fixture) => {
    const backupName = await recordedBackup(fixture, {}, {}, {}, { [`${PREFIX}tasks`]: 'hold' });
    const name = uniqueName('copy');
    const request = await restoreAs(fixture, name, { backupName });
    await fixture.until(clusters, name, 'to run', ({ status }) => status?.phase === 'Running');
    await eventually('a wait for the second stage', async () =>
      (await request.events('Waiting')).some(({ message }) => /Restore .*-postready/.test(message ?? '')),
    );
    assert.equal((await request.read()).status?.phase, 'Running');

    await fixture.patch(clusters, name, { metadata: { annotations: { [`${PREFIX}tasks`]: null } } });
    await request.phase('Succeed');
    const { annotations } = (await fixture.get(pods, `${name}-main-0`)).metadata;
    assert.equal(annotations?.[DATA], `${backupName}/origin-main-0`);
  });

  scenario("Restore fails with the name of the Cluster's Restore that has failed", async (fixture) => {
    const backupName = await recordedBackup(fixture, {}, {}, {}, { [`${PREFIX}tasks`]: 'fail' });
    const request = await restoreAs(fixture, uniqueName('copy'), { backupName });
    assert.match(
      await request.ends('Failed', 'OpsRequestFailed'),
      /Restore copy-.*-postready has failed: .*the stand-in was told to fail/,
    );
  });

  scenario(
    'Restore creates the recorded Cluster under a new name, and succeeds when it runs',
    async (fixture) => {
      const apart = (name: string) => ({
        topologySpreadConstraints: [
          {
            maxSkew: 1,
            topologyKey: 'zone',
            whenUnsatisfiable: 'ScheduleAnyway',
            labelSelector: { matchLabels: { [Label.cluster]: name } },
          },
        ],
      });
      const backupName = await recordedBackup(fixture, {
        componentSpecs: [
          { ...MAIN, offlineInstances: ['origin-main-1'], tls: true, schedulingPolicy: apart('origin') },
        ],
        services: [
          { name: 'public', spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } },
          {
            name: 'node',
            spec: {
              type: 'NodePort',
              ports: [{ port: 80, nodePort: 30080 }],
              selector: { [Label.cluster]: 'origin', a: 'b' },
            },
          },
        ],
      });
      const name = uniqueName('copy');
      await fixture.backend.hold(fixture.namespace, `${name}-main-0`);
      const env = [{ name: 'THREADS', value: '4' }];
      const request = await restoreAs(fixture, name, { backupName, env });
      await request.event('Waiting');

      const made = await fixture.get(clusters, name);
      assert.deepEqual(queueIn(made), [{ name: request.name, type: 'Restore' }]);
      assert.deepEqual(JSON.parse(made.metadata.annotations![RESTORE_FROM]!), {
        main: {
          name: backupName,
          namespace: fixture.namespace,
          volumeRestorePolicy: 'Parallel',
          doReadyRestoreAfterClusterRunning: 'false',
          restoreEnv: JSON.stringify(env),
        },
      });
      const [component] = made.spec.componentSpecs!;
      assert.deepEqual(
        [component!.offlineInstances, 'tls' in component!, component!.schedulingPolicy],
        [undefined, false, apart(name)],
      );
      assert.deepEqual(
        made.spec.services!.map((each) => [
          each.name,
          each.spec?.selector,
          'nodePort' in each.spec!.ports![0]!,
        ]),
        [['node', { a: 'b' }, false]],
      );

      await fixture.backend.release(fixture.namespace, `${name}-main-0`);
      const { metadata } = await request.phase('Succeed');
      assert.deepEqual(
        [metadata.labels?.[Label.cluster], metadata.ownerReferences?.[0]?.uid],
        [name, made.metadata.uid],
      );
      await fixture.until(clusters, name, 'to have no queue', (cluster) => !queueIn(cluster));
    },
  );

  scenario('Restore refuses a Cluster that exists, even with its label preset', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const restore = { backupName: await recordedBackup(fixture) };
    const request = await db.request({ type: 'Restore', restore }, { labels: { [Label.cluster]: db.name } });
    assert.match(await request.refused(), /spec\.clusterName: Cluster .* exists/);
    assert.equal((await request.read()).metadata.ownerReferences, undefined);
    await assertUnwritten(db);
  });

  scenario(
    'Restore takes a time only within a continuous Backup, and rewrites it as UTC',
    async (fixture) => {
      const timeRange = { start: '2030-01-01T00:00:00Z', end: '2030-01-02T00:00:00Z' };
      const backupName = await recordedBackup(
        fixture,
        {},
        { [Label.backupType]: 'Continuous' },
        { phase: 'Running', timeRange },
      );
      const name = uniqueName('copy');
      const late = await restoreAs(fixture, name, { backupName, restorePointInTime: '2030-01-03T00:00:00Z' });
      assert.match(await late.refused(), /restorePointInTime: the Backup covers only/);
      await (
        await restoreAs(fixture, name, { backupName, restorePointInTime: 'Jan 01,2030 20:00:00 UTC+0800' })
      ).phase('Succeed');
      assert.match(
        (await fixture.versionsOf(clusters, name))[0]!.metadata.annotations![RESTORE_FROM]!,
        /"restoreTime":"2030-01-01T12:00:00Z"/,
      );
    },
  );

  scenario(
    "Restore reaches neither another namespace's Backup, nor its Secret through a snapshot",
    async (fixture) => {
      const name = uniqueName('copy');
      const systemAccounts = [{ name: 'root', secretRef: { name: 'root', namespace: 'kube-system' } }];
      const backupName = await recordedBackup(fixture, { componentSpecs: [{ ...MAIN, systemAccounts }] });
      for (const restore of [{ backupName, backupNamespace: 'kube-system' }, { backupName }])
        assert.match(await (await restoreAs(fixture, name, restore)).refused(), /may not use kube-system/);
      assert.equal(await fixture.kube.find(clusters, { namespace: fixture.namespace, name }), undefined);
    },
  );
}
