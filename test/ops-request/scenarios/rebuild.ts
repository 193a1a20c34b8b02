import assert from 'node:assert/strict';
import { volumeClaims, volumes } from '../../../src/resources/core/storage.js';
import {
  actionSets,
  backups,
  instanceSets,
  restores,
} from '../../../src/resources/ops-request/kubeblocks.js';
import { Label } from '../../../src/resources/ops-request/wire.js';
import { eventually } from '../../support/eventually.js';
import { uniqueName } from '../../support/fixture.js';
import type { TestCluster } from '../fixture/cluster.js';
import type { CrashCases } from '../fixture/crash.js';
import type { OpsFixture } from '../fixture/fixture.js';
import type { StandIn } from '../fixture/stand-in.js';
import { endTask } from './custom.js';
import { MAIN, type Scenario, withVolume } from './helpers.js';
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

async function backupWith(fixture: OpsFixture, restore: object): Promise<string> {
  const actionSetName = uniqueName(fixture.namespace);
  await fixture.kube.create(actionSets, {
    metadata: { name: actionSetName },
    spec: { backupType: 'Full', restore },
  });
  return recordedBackup(fixture, {}, {}, { backupMethod: { name: 'dump', actionSetName } });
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
      const frozen = freezeAt(({ path, body }) => {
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
      assert.equal(
        fixture.pods
          .versions()
          .filter(({ metadata }) => metadata.name === db.podName(0))
          .map(({ metadata }) => metadata.uid)
          .filter((uid, at, all) => all.indexOf(uid) === at).length,
        2,
      );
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
    'A rebuild from a Backup fills the volume first, and loads the rest once the pod is ready',
    async (fixture) => {
      const db = await fixture.cluster({ components: [withVolume()] });
      const step = { image: 'busybox:1.36', command: ['true'] };
      const backupName = await backupWith(fixture, { prepareData: step, postReady: [{ job: step }] });
      await fixture.patch(backups, backupName, { metadata: { labels: { [Label.backupType]: 'Full' } } });
      await db.edit(({ metadata }) => (metadata.annotations = { 'sandbox.sandglass.dev/tasks': 'hold' }));
      const targetNodeName = fixture.sandbox.nodes[0]!.name;
      const request = await rebuild(db, { backupName }, { targetNodeName });

      // The stand-in's Restores do nothing, so the claim is made here.
      const made = () => fixture.list(restores, { [Label.opsName]: request.name });
      const filling = await eventually('a Restore', async () => (await made())[0]);
      const { prepareDataConfig } = filling.spec as {
        prepareDataConfig: {
          schedulingSpec: { nodeSelector: object };
          volumeClaims: { metadata: object; volumeClaimSpec: object }[];
        };
      };
      assert.deepEqual(prepareDataConfig.schedulingSpec.nodeSelector, {
        'kubernetes.io/hostname': targetNodeName,
      });
      const { metadata, volumeClaimSpec } = prepareDataConfig.volumeClaims[0]!;
      const temporary = await fixture.kube.create(volumeClaims, {
        metadata: { ...metadata, namespace: fixture.namespace },
        spec: volumeClaimSpec,
      });
      const { spec } = await fixture.until(
        volumeClaims,
        temporary.metadata.name,
        'to be bound',
        ({ status }) => status?.phase === 'Bound',
      );
      await db.edit(({ metadata: { annotations } }) => delete annotations!['sandbox.sandglass.dev/tasks']);

      await request.phase('Succeed');
      assert.equal((await claimOf(db)).spec.volumeName, spec.volumeName);
      assert.deepEqual(
        (await made()).map((each) => [each.metadata.name.split('-')[2], each.status?.phase]),
        [
          ['postready', 'Completed'],
          ['preparedata', 'Completed'],
        ],
      );
      const { annotations } = (await fixture.get(instanceSets, `${db.name}-main`)).metadata;
      assert.equal(
        annotations?.['workloads.kubeblocks.io/node-selector-once'],
        JSON.stringify({ [db.podName(0)]: targetNodeName }),
      );
    },
  );

  scenario('A rebuild refuses a missing pod, and a Backup that could restore nothing', async (fixture) => {
    const db = await fixture.cluster({ components: [withVolume()] });
    assert.match(
      await (await rebuild(db, {}, { name: 'absent' })).refused(),
      /instances: main has no pod absent/,
    );
    const backupName = await backupWith(fixture, {});
    assert.match(await (await rebuild(db, { backupName })).refused(), /backupName: .* no way to restore it/);
  });
}
