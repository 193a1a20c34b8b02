import assert from 'node:assert/strict';
import { controllerOf } from '../../../src/api/core/meta.js';
import { backups, parameters } from '../../../src/api/ops-request/kubeblocks.js';
import { Label } from '../../../src/api/ops-request/wire.js';
import { uniqueName } from '../../support/fixture.js';
import { detailsOf } from '../fixture/request.js';
import {
  assertUnwritten,
  behave,
  reconfigure,
  type Scenario,
  SINGLE,
  switchOver,
  withVolume,
} from './helpers.js';

/** The types whose work is done by another controller, or by the database's agent. */
export function delegated(scenario: Scenario): void {
  scenario(
    'Reconfiguring makes exactly one Parameter, and succeeds when that is Finished',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      const request = await db.request(reconfigure());
      assert.equal((await request.phase('Succeed')).status?.progress, '-/-');

      const [parameter, ...others] = await fixture.list(parameters, { [Label.cluster]: db.name });
      assert.deepEqual([parameter?.status?.phase, others], ['Finished', []]);
      assert.equal(controllerOf(parameter!)?.uid, request.ref.uid);
      assert.deepEqual(parameter!.spec, {
        clusterName: db.name,
        componentParameters: [{ componentName: 'main', parameters: { max_connections: '200' } }],
      });
    },
  );

  scenario('MergeFailed fails the request with its message', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await behave(db, { tasks: 'fail' });
    const request = await db.request(reconfigure());
    assert.match(
      await request.ends('Failed', 'OpsRequestFailed'),
      /MergeFailed: the stand-in was told to fail/,
    );
  });

  scenario("Somebody else's Finished Parameter of the same name is no success", async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const name = uniqueName('taken');
    await fixture.kube.create(parameters, {
      metadata: { namespace: fixture.namespace, name, labels: { [Label.cluster]: db.name } },
      spec: { clusterName: db.name, componentParameters: [{ componentName: 'main' }] },
    });
    const request = await db.request(reconfigure(), { name });
    assert.match(await request.refused(), /is not this request's/);
    await assertUnwritten(db);
  });

  scenario('A Backup that fails, or vanishes, fails its request and is not made again', async (fixture) => {
    const db = await fixture.cluster({ components: [withVolume()] });
    await behave(db, { tasks: 'hold' });
    const [vanishing, failing] = [await db.request({ type: 'Backup' }), await db.request({ type: 'Backup' })];
    await Promise.all([vanishing.phase('Running'), failing.phase('Running')]);

    const [own] = await fixture.list(backups, { [Label.opsName]: vanishing.name });
    await fixture.kube.delete(backups, own!.metadata);
    assert.match(await vanishing.ends('Failed', 'OpsRequestFailed'), /is gone/);
    await behave(db, { tasks: 'fail' });
    assert.match(await failing.ends('Failed', 'OpsRequestFailed'), /failed: the stand-in was told to fail/);
    assert.equal((await fixture.list(backups, { [Label.cluster]: db.name })).length, 1);
  });

  scenario('A Backup request is refused for a bad method, parent, policy or name', async (fixture) => {
    const stateful = { components: [withVolume()] };
    const [db, other] = await Promise.all([fixture.cluster(stateful), fixture.cluster(stateful)]);
    const backupName = uniqueName('nightly');
    await (
      await db.request({ type: 'Backup', backup: { backupName, backupMethod: 'dump' } })
    ).phase('Succeed');

    const cases = [
      [{ backupMethod: 'tape' }, /backupMethod: .*no method tape; it has snapshot, dump/],
      [{ parentBackupName: 'absent' }, /parentBackupName/],
      [{ backupPolicyName: `${other.name}-main-backup-policy` }, /backupPolicyName: .*is for Cluster/],
      [{ backupName }, /backupName: .*is not this request's/],
    ] as const;
    for (const [backup, message] of cases) {
      assert.match(await (await db.request({ type: 'Backup', backup })).refused(), message);
    }
    const made = await fixture.list(backups, { [Label.cluster]: db.name });
    assert.deepEqual(
      made.map(({ metadata, spec }) => [metadata.name, spec.backupMethod]),
      [[backupName, 'dump']],
    );
  });

  scenario("An agent's error fails a Switchover, after one call", async (fixture) => {
    const db = await fixture.cluster({ components: [{ componentDef: 'replicated' }] });
    await behave(db, { switchover: 'fail' });
    const request = await db.request(switchOver(db));
    assert.match(await request.ends('Failed', 'OpsRequestFailed'), /the candidate is too far behind/);
    assert.equal((await fixture.backend.switchoverCalls(fixture.namespace, db.name)).length, 1);
  });

  scenario('A Switchover that the agent accepts is no success while no role moves', async (fixture) => {
    const db = await fixture.cluster({ components: [{ componentDef: 'replicated' }] });
    await behave(db, { switchover: 'ignore' });
    const request = await db.request(switchOver(db));
    await request.until('to be accepted', (each) => detailsOf(each)[0]?.message?.includes('accepted'));
    // An outcome would come before the timeout.
    await request.patch({ spec: { timeoutSeconds: 1 } });
    await request.phase('Aborted');
    assert.equal((await fixture.backend.switchoverCalls(fixture.namespace, db.name)).length, 1);
  });
}
