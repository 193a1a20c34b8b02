import assert from 'node:assert/strict';
import { pods } from '../../../src/api/core/objects.js';
import { volumeClaims, volumes } from '../../../src/api/core/storage.js';
import {
  actionSets,
  instanceSets,
  restores,
  type Scheduling,
} from '../../../src/api/ops-request/kubeblocks.js';
import { Label } from '../../../src/api/ops-request/wire.js';
import { DATA, PREFIX } from '../../../src/sandbox/kubeblocks/behaviour.js';
import { uniqueName } from '../../support/fixture.js';
import type { TestCluster } from '../fixture/cluster.js';
import type { CrashCases } from '../fixture/crash.js';
import type { StandIn } from '../fixture/stand-in.js';
import { endTask } from './custom.js';
import { behave, dataIn, MAIN, type Scenario, withVolume } from './helpers.js';
import { recordedBackup } from './restore.js';

function rebuild(db: TestCluster, more: object = {}, instance: object = {}) {
  const instances = [{ name: db.podName(0), ...instance }];
  return db.request({
    type: 'RebuildInstance',
    force: true,
    rebuildFrom: [{ ...MAIN, inPlace: true, instances, ...more }],
  });
}

const claimOf = (db: TestCluster) => db.fixture.get(volumeClaims, `data-${db.podName(0)}`);

export const STEP = { image: 'busybox:1.36', command: ['true'] };

/** Of the volume `data` of each pod, by an ActionSet with these stages. */
export async function backupOfAll(db: TestCluster, restore: object): Promise<string> {
  const { fixture } = db;
  const actionSetName = uniqueName(fixture.namespace);
  await fixture.kube.create(actionSets, {
    metadata: { name: actionSetName },
    spec: { backupType: 'Full', restore },
  });
  const targetVolumes = { volumeMounts: [{ name: 'data', mountPath: '/data' }] };
  const target = { podSelector: { strategy: 'All' }, selectedTargetPods: await db.podNames() };
  const backupMethod = { name: 'files', actionSetName, targetVolumes };
  return recordedBackup(fixture, {}, { [Label.backupType]: 'Full' }, { backupMethod, target });
}

/** Retain, delete and release the temporary claim, reserve, delete and release the old, create, policy, pod. */
const WRITES = 9;

/** One Cluster for each write of the swap. */
export const swapCrashes: CrashCases<StandIn> = Object.fromEntries(
  Array.from({ length: WRITES }, (_, index): [string, CrashCases<StandIn>[string]] => [
    `A crash after write ${index + 1} of the swap ends with the claim on the new volume, and the old policy`,
    async ({ fixture, freezeAt, kill }) => {
      const db = await fixture.cluster({ components: [withVolume()] });
      const [old, [oldPod]] = [await claimOf(db), await db.podUids()];
      const policy = index % 2 ? 'Retain' : 'Delete';
      const oldVolume = await fixture.kube.get(volumes, { name: old.spec.volumeName! });
      await fixture.kube.patch(volumes, oldVolume, { spec: { persistentVolumeReclaimPolicy: policy } });

      const request = await rebuild(db);
      const temporary = `rebuild-${request.ref.uid.slice(0, 8)}-main-data-0`;
      const bound = await fixture.until(
        volumeClaims,
        temporary,
        'to be bound',
        ({ status }) => status?.phase === 'Bound',
      );
      const names = [bound.spec.volumeName!, temporary, old.metadata.name];
      let seen = 0;
      // The stand-in may make the claim again before we do, and then there is one write less.
      const frozen = freezeAt(db.name, ({ path, body }) => {
        const isOfSwap =
          path.includes('/persistentvolume') && names.some((name) => `${path} ${body}`.includes(name));
        return (isOfSwap && seen++ === index) || path.endsWith(`/pods/${db.podName(0)}`);
      });
      await endTask(request, 'rebuild', 'run-for');
      await frozen;
      await kill();

      await request.phase('Succeed');
      const [claim, volume] = [
        await claimOf(db),
        await fixture.kube.get(volumes, { name: bound.spec.volumeName! }),
      ];
      assert.deepEqual(
        [
          claim.status?.phase,
          claim.spec.volumeName,
          volume.spec.claimRef?.uid,
          volume.spec.persistentVolumeReclaimPolicy,
          claim.metadata.labels,
        ],
        ['Bound', volume.metadata.name, claim.metadata.uid, policy, old.metadata.labels],
      );
      const versions = await fixture.versionsOf(pods, db.podName(0));
      assert.equal(new Set(versions.map(({ metadata }) => metadata.uid)).size, 2);
      assert.notEqual((await db.podUids('main'))[0], oldPod);
    },
  ]),
);

export function rebuilds(scenario: Scenario): void {
  scenario(
    'A rebuild whose new volume cannot be prepared leaves the pod and its data alone',
    async (fixture) => {
      const db = await fixture.cluster({ components: [withVolume()] });
      const [claim, uids] = [await claimOf(db), await db.podUids('main')];
      const request = await rebuild(db);
      await endTask(request, 'rebuild', 'crash');
      assert.match(await request.ends('Failed', 'OpsRequestFailed'), /exited with 1/);
      assert.deepEqual([(await claimOf(db)).metadata, await db.podUids('main')], [claim.metadata, uids]);
    },
  );

  scenario(
    'A rebuild from a Backup of every pod gives the pod its own data, in the volume and once it is ready',
    async (fixture) => {
      const db = await fixture.cluster({ components: [withVolume('sandbox', 2)] });
      const name = db.podName(1);
      const backupName = await backupOfAll(db, { prepareData: STEP, postReady: [{ job: STEP }] });
      const targetNodeName = fixture.sandbox.nodes[0]!.name;
      const request = await rebuild(db, { backupName }, { name, targetNodeName });

      await request.phase('Succeed');
      assert.deepEqual(
        [await dataIn(db, `data-${name}`), (await fixture.get(pods, name)).metadata.annotations?.[DATA]],
        [`${backupName}/${name}`, `${backupName}/${name}`],
      );
      const [, filling] = await fixture.list(restores, { [Label.opsName]: request.name });
      const { prepareDataConfig } = filling!.spec as { prepareDataConfig: { schedulingSpec: Scheduling } };
      assert.deepEqual(prepareDataConfig.schedulingSpec.nodeSelector, {
        'kubernetes.io/hostname': targetNodeName,
      });
      const { annotations } = (await fixture.get(instanceSets, `${db.name}-main`)).metadata;
      assert.equal(
        annotations?.['workloads.kubeblocks.io/node-selector-once'],
        JSON.stringify({ [name]: targetNodeName }),
      );
    },
  );

  scenario(
    'A rebuild onto a volume that was rounded up leaves a component that KubeBlocks serves',
    async (fixture) => {
      const metadata = { annotations: { [`${PREFIX}round-up`]: '4Gi' } };
      const db = await fixture.cluster({ components: [withVolume()], metadata });
      const old = await claimOf(db);
      // Or KubeBlocks might make the claim again before the request does.
      await behave(db, { lag: '600000' });
      const request = await rebuild(db);
      await endTask(request, 'rebuild', 'run-for');
      await fixture.until(
        volumeClaims,
        old.metadata.name,
        'to be bound anew',
        ({ metadata: { uid }, status }) => uid !== old.metadata.uid && status?.phase === 'Bound',
      );
      await behave(db, { lag: '0' });
      await request.phase('Succeed');
      const { spec, status } = await claimOf(db);
      assert.deepEqual([spec.resources?.requests?.storage, status?.capacity?.storage], ['10Gi', '12Gi']);
      await db.phase('Running');
    },
  );

  scenario(
    'A rebuild from a snapshot gets volumes that wait for a consumer, are of the default class, or were not backed up',
    async (fixture) => {
      const [data] = withVolume('sandbox-late').volumeClaimTemplates!;
      const logs = { ...withVolume('').volumeClaimTemplates![0]!, name: 'logs' };
      const db = await fixture.cluster({
        components: [{ replicas: 1, volumeClaimTemplates: [data!, logs] }],
      });
      const oldLogs = await fixture.get(volumeClaims, `logs-${db.podName(0)}`);
      const backupMethod = { name: 'snapshot', snapshotVolumes: true, targetVolumes: { volumes: ['data'] } };
      const backupName = await recordedBackup(fixture, {}, {}, { backupMethod });
      const request = await rebuild(db, { backupName });
      await endTask(request, 'rebuild', 'run-for');

      await request.phase('Succeed');
      assert.equal(await dataIn(db, `data-${db.podName(0)}`), `${backupName}/origin-main-0`);
      const { spec } = await fixture.get(volumeClaims, oldLogs.metadata.name);
      assert.notEqual(spec.volumeName, oldLogs.spec.volumeName);
      assert.deepEqual(
        [spec.storageClassName, await dataIn(db, oldLogs.metadata.name)],
        ['sandbox', undefined],
      );
    },
  );

  scenario('A rebuild refuses a missing pod, and a Backup that could restore nothing', async (fixture) => {
    const db = await fixture.cluster({ components: [withVolume()] });
    assert.match(
      await (await rebuild(db, {}, { name: 'absent' })).refused(),
      /instances: main has no pod absent/,
    );
    const backupName = await backupOfAll(db, {});
    assert.match(await (await rebuild(db, { backupName })).refused(), /backupName: .* no way to restore it/);
  });
}
