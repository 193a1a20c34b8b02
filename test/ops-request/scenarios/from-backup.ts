import assert from 'node:assert/strict';
import { backups, restores } from '../../../src/api/ops-request/kubeblocks.js';
import { Label } from '../../../src/api/ops-request/wire.js';
import { uniqueName } from '../../support/fixture.js';
import type { OpsFixture } from '../fixture/fixture.js';
import { assertUnwritten, behave, dataIn, scaleOut, type Scenario, withVolume } from './helpers.js';

/** Its claim template leaves the class to KubeBlocks' default. */
async function backedUp(fixture: OpsFixture) {
  const db = await fixture.cluster({ components: [withVolume('')] });
  const name = uniqueName('source');
  await (await db.request({ type: 'Backup', backup: { backupName: name } })).phase('Succeed');
  return { db, name };
}

export function fromBackup(scenario: Scenario): void {
  scenario(
    'A scale-out from a Backup writes the Cluster only once each new pod has its data',
    async (fixture) => {
      const { db, name } = await backedUp(fixture);
      await behave(db, { tasks: 'hold' });
      const restoreEnv = [{ name: 'THREADS', value: '4' }];
      const request = await db.request(scaleOut(2, { fromBackup: { name, restoreEnv } }));
      await request.until(
        'to restore',
        ({ status }) => status?.components?.main?.message === 'Restore Data In Progress',
      );
      assert.equal((await db.component()).replicas, 1);
      await behave(db, { tasks: 'run' });

      const { status } = await request.phase('Succeed');
      assert.deepEqual(
        [status?.progress, status?.components?.main?.message],
        ['2/2', 'Restore Data Completed'],
      );
      const made = await fixture.list(restores, { [Label.opsName]: request.name });
      const prefix = `${request.ref.uid.slice(0, 8)}-${db.name}-main-${db.ref.uid.slice(0, 8)}-preparedata`;
      assert.deepEqual(
        made.map(({ metadata, spec }) => [metadata.name, (spec as { env?: object }).env]),
        [1, 2].map((ordinal) => [`${prefix}-${ordinal}`, restoreEnv]),
      );
      for (const ordinal of [1, 2])
        assert.equal(await dataIn(db, `data-${db.podName(ordinal)}`), `${name}/${db.podName(0)}`);
    },
  );

  scenario('A failed Restore fails the scale-out, and adds no pod', async (fixture) => {
    const { db, name } = await backedUp(fixture);
    await behave(db, { tasks: 'fail' });
    const request = await db.request(scaleOut(1, { fromBackup: { name } }));
    assert.match(await request.ends('Failed', 'OpsRequestFailed'), /Restore .* failed: .*told to fail/);
    await db.queueIsFree();
    assert.equal((await db.read()).metadata.generation, 1);
  });

  scenario(
    'A Backup in another namespace is used only where --allow-references names the pair',
    async (fixture) => {
      const db = await fixture.cluster({ components: [withVolume()] });
      const request = await db.request(
        scaleOut(1, { fromBackup: { name: 'theirs', namespace: 'kube-public' } }),
      );
      assert.match(await request.refused(), /fromBackup\.namespace: .*--allow-references/);
      await assertUnwritten(db);

      const source = { namespace: 'default', name: db.name };
      const spec = { backupPolicyName: 'theirs', backupMethod: 'snapshot' };
      const backupMethod = { name: 'snapshot', snapshotVolumes: true, targetVolumes: { volumes: ['data'] } };
      const backup = await fixture.kube.create(backups, { metadata: source, spec });
      await fixture.kube.setStatus(backups, backup, {
        phase: 'Completed',
        backupMethod,
        target: { podSelector: { strategy: 'Any' } },
      });
      const allowed = await db.request(scaleOut(1, { fromBackup: source }));
      await allowed.phase('Succeed');
      const [restore] = await fixture.list(restores, { [Label.opsName]: allowed.name });
      assert.deepEqual((restore?.spec as { backup: object }).backup, source);
    },
  );
}
