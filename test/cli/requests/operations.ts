import assert from 'node:assert/strict';
import { backups } from '../../../src/api/ops-request/kubeblocks.js';
import { Label, type OpsRequest } from '../../../src/api/ops-request/wire.js';
import type { OpsFixture } from '../../ops-request/fixture/fixture.js';
import { queueIn } from '../../ops-request/fixture/queue.js';
import { behave, blocker, withVolume } from '../../ops-request/scenarios/helpers.js';
import type { Scenario } from '../user.js';

export function operations(scenario: Scenario<OpsFixture>): void {
  scenario('ops restart, stop and start', async (user, fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    const before = await db.podUids();
    await user.runs(`ops restart ${db.name}`);
    assert.notDeepEqual(await db.podUids(), before);
    await user.runs(`ops stop cluster/${db.name}`);
    await db.phase('Stopped');
    await user.runs(`ops start clusters/${db.name} -c main`);
    assert.equal((await db.pods()).length, 1);
  });

  scenario('ops scale, resize and upgrade', async (user, fixture) => {
    const resources = { requests: { memory: '64Mi' }, limits: { memory: '128Mi' } };
    const db = await fixture.cluster({ components: [{ resources }] });
    await user.runs(`ops scale ${db.name} --replicas 1`);
    await user.runs(`ops resize ${db.name} --cpu 50m`);
    await user.runs(`ops upgrade ${db.name} --to 1.37.0`);
    const main = await db.component();
    assert.deepEqual(
      [main.replicas, main.resources?.limits, main.serviceVersion],
      [1, { cpu: '50m', memory: '128Mi' }, '1.37.0'],
    );
  });

  scenario('queued ops scale each end at their own count', async (user, fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    await blocker(db);
    for (const [index, replicas] of [3, 2, 1].entries()) {
      await user.runs(`ops scale ${db.name} --replicas ${replicas} --wait=false`);
      await db.until('to queue it', (cluster) => queueIn(cluster)?.length === index + 2);
    }
    await behave(db, { tasks: '' });
    await db.queueIsFree();
    const counts = db.versions.map(({ spec }) => spec.componentSpecs?.[0]?.replicas);
    assert.deepEqual(
      counts.filter((count, index) => count !== counts[index - 1]),
      [1, 3, 2, 1],
    );
  });

  scenario('ops expand and backup, and exit code 1 for one that is refused', async (user, fixture) => {
    const db = await fixture.cluster({ components: [withVolume('sandbox', 1)] });
    const { status } = await user.json<OpsRequest>(`ops expand ${db.name} --storage 11Gi`);
    assert.equal(status?.phase, 'Succeed');
    await user.runs(`ops backup ${db.name} --name nightly`);
    assert.equal((await fixture.get(backups, 'nightly')).metadata.labels?.[Label.cluster], db.name);
    assert.match((await user.runs(`ops expand ${db.name} --storage 1Gi`, 1)).stdout, /1Gi is less than/);
  });

  scenario('ops switchover finds the leader', async (user, fixture) => {
    const db = await fixture.cluster({ components: [{ componentDef: 'replicated' }] });
    await user.runs(`ops switchover ${db.name} --to ${db.podName(1)}`);
    assert.equal((await db.pods())[1]?.metadata.labels?.[Label.role], 'leader');
  });

  scenario('cancel rolls a scaling back', async (user, fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    await db.hold(1);
    const command = user.starts(`ops scale ${db.name} --replicas 2`);
    await db.until('to be scaled', ({ spec }) => spec.componentSpecs?.[0]?.replicas === 2);
    await user.runs(`cancel cluster/${db.name}`);
    assert.match(await command.exits(1), /Cancelled/);
    assert.equal((await db.component()).replicas, 1);
  });

  scenario('bad input to ops, or a size that it has, writes nothing', async (user, fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    await user.isRefused(`ops restart ${db.name} -c mian`, /no component "mian"; there is: main/);
    await user.isRefused(`ops resize ${db.name} --cpu lots`, /--cpu.*'lots' is invalid/);
    assert.match((await user.runs(`ops scale ${db.name} --replicas 1`)).stderr, /already so/);
    const all = await fixture.list(fixture.dialect.requests);
    assert.ok(!all.some(({ metadata }) => metadata.name.startsWith(db.name)));
  });
}
