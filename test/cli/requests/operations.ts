import assert from 'node:assert/strict';
import { backups } from '../../../src/api/ops-request/kubeblocks.js';
import { Label, type OpsRequest } from '../../../src/api/ops-request/wire.js';
import type { OpsFixture } from '../../ops-request/fixture/fixture.js';
import { queueIn } from '../../ops-request/fixture/queue.js';
import { monitoredDefinition } from '../../ops-request/portable/catalog.js';
import { behave, blocker, withVolume } from '../../ops-request/scenarios/helpers.js';
import { inTerminal, screenOf } from '../looking/terminal.js';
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

  scenario('undo overrules an upgrade that cannot end, and is harmless to repeat', async (user, fixture) => {
    const componentDef = await monitoredDefinition(fixture);
    const db = await fixture.cluster({ components: [{ componentDef, disableExporter: true, replicas: 1 }] });
    const bad = (await user.read(`ops upgrade ${db.name} --to 1.99.0 --wait=false`)).trim();
    await user.until(`status ${bad}`, /is failing[^]*Change +main version 1\.36\.0 → 1\.99\.0/);
    const { stdout, stderr } = await user.runs(`undo cluster/${db.name} --reason=typo`);
    assert.match(stderr, /main version 1\.99\.0 → 1\.36\.0/);
    assert.match(stdout, /-undo-\w+: Succeeded .*\n$/);
    assert.match((await user.runs(`undo cluster/${db.name}`)).stderr, /undone/);
    assert.match((await user.runs(`undo ${bad}`)).stderr, /is already undone/);
    assert.match((await db.pods())[0]?.spec.containers[0]?.image ?? '', /busybox:1\.36$/);
  });

  scenario('undo goes back to no resources, but not over a later change', async (user, fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    const { metadata } = await user.json<OpsRequest>(`ops resize ${db.name} --memory 64Mi`);
    const limit = (memory: string) =>
      db.edit(({ spec }) => (spec.componentSpecs![0]!.resources!.limits = { memory }));
    await limit('96Mi');
    await user.isRefused(`undo ops/${metadata.name}`, /changed since: main memory limit 64Mi → 96Mi/);
    await limit('64Mi');
    await user.isRefused(`undo ops/${metadata.name} --to-revision 1`, /--to-revision is for a workload/);
    const dry = await user.runs(`undo ops/${metadata.name} --dry-run -o json`);
    assert.match(dry.stderr, /^This is a dry run[^]*main memory 64Mi → none/);
    const { name } = (JSON.parse(dry.stdout) as OpsRequest).metadata;
    const undos = await Promise.all([1, 2].map(() => user.runs(`undo ops/${metadata.name}`)));
    for (const { stdout, stderr } of undos) assert.ok((stdout + stderr).includes(name));
    assert.equal((await db.pods())[0]?.spec.containers[0]?.resources?.limits, undefined);
  });

  scenario('a stop asks on a terminal, as does the undo of a scale-out', async (user, fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    const answering = (line: string, question: RegExp, key: string) =>
      inTerminal(user, line, async (terminal) => {
        assert.match(await terminal.shows(/Go ahead/), question);
        await terminal.press(key);
        await terminal.press('Enter');
        return terminal.shows(/^exit \d/m);
      });
    assert.match(await answering(`ops stop ${db.name}`, /main running → stopped/, 'n'), /exit 2/);
    assert.equal((await db.component()).stop, undefined);

    await db.hold(1);
    assert.match(await screenOf(user, `ops scale ${db.name} --replicas 2 --wait=false`), /exit 0/);
    await user.until(`status cluster/${db.name}`, /Running/);
    const screen = await answering(`undo cluster/${db.name}`, /main replicas 2 → 1/, 'y');
    assert.match(screen, /Result +Cancelled.*\nexit 0/);
    assert.equal((await db.component()).replicas, 1);
    assert.match(await screenOf(user, `ops stop ${db.name} --yes --wait=false`), /stopped\n.*\nexit 0/);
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
