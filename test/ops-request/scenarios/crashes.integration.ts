import assert from 'node:assert/strict';
import { timestamp } from '../../../src/api/core/time.js';
import { backups, parameters, restores } from '../../../src/api/ops-request/kubeblocks.js';
import { Annotation, Label, opsRequests, type Status } from '../../../src/api/ops-request/wire.js';
import type { Write } from '../../support/api-proxy.js';
import { simulatedCluster } from '../../support/cluster.js';
import { together } from '../../support/concurrently.js';
import { eventually } from '../../support/eventually.js';
import { uniqueName } from '../../support/fixture.js';
import { type CrashCases, declareCrashes, isSpecWrite } from '../fixture/crash.js';
import { OpsFixture } from '../fixture/fixture.js';
import { type StandIn, standInOn } from '../fixture/stand-in.js';
import { define, endTask, job, run } from './custom.js';
import {
  assertStartedAfter,
  behave,
  reconfigure,
  resize,
  scaleOut,
  SINGLE,
  stuck,
  switchOver,
  withVolume,
} from './helpers.js';
import { swapCrashes } from './rebuild.js';
import { recordedBackup, restoreAs } from './restore.js';

const NAMESPACE = 'ops-crashes';

const CASES: CrashCases<StandIn> = {
  async 'A scale-out from 3 ends at 5, though the worker died just after its write'({
    fixture,
    freezeAt,
    kill,
  }) {
    const db = await fixture.cluster({ components: [{ replicas: 3 }] });
    const frozen = freezeAt(db.name, (write) => isSpecWrite(db.name, write));
    const request = await db.request(scaleOut(2));
    await frozen;
    await kill();
    assert.equal((await request.phase('Succeed')).status?.progress, '2/2');
    assert.equal((await db.component()).replicas, 5);
  },

  async 'A Restart restarts once, though the worker died just after its write'({ fixture, freezeAt, kill }) {
    const db = await fixture.cluster(SINGLE);
    const frozen = freezeAt(db.name, (write) => isSpecWrite(db.name, write));
    const request = await db.restart();
    await frozen;
    await kill(() => db.phase('Running'));
    assert.equal((await request.phase('Succeed')).status?.progress, '1/1');
    assert.equal((await db.read()).metadata.generation, 2);
  },

  async 'There is one Backup, though the worker died just after making it'({ fixture, freezeAt, kill }) {
    const db = await fixture.cluster({ components: [withVolume()] });
    const frozen = freezeAt(db.name, ({ path, body }) => path.endsWith('/backups') && body.includes(db.name));
    const request = await db.request({ type: 'Backup' });
    await frozen;
    await kill();
    const { status } = await request.phase('Succeed');
    const name = `backup-${fixture.namespace}-${db.name}-${status!.startTimestamp!.replace(/\D/g, '')}`;
    const made = await fixture.list(backups, { [Label.cluster]: db.name });
    assert.deepEqual(
      made.map((backup) => [backup.metadata.name, backup.spec.backupMethod, backup.status?.phase]),
      [[name, 'snapshot', 'Completed']],
    );
  },

  async 'A Restore knows its own Cluster after a crash'({ fixture, freezeAt, kill }) {
    const name = uniqueName('copy');
    const frozen = freezeAt(name, ({ path, body }) => path.endsWith('/clusters') && body.includes(name));
    const request = await restoreAs(fixture, name, { backupName: await recordedBackup(fixture) });
    await frozen;
    await kill();
    assert.equal((await request.phase('Succeed')).metadata.ownerReferences?.[0]?.name, name);
  },

  async 'An action has one Job, though the worker died just after making it'({
    fixture,
    proxy,
    freezeAt,
    kill,
  }) {
    const db = await fixture.cluster(SINGLE);
    const isItsJob = ({ path, body }: Write) => path.endsWith('/jobs') && body.includes(db.name);
    const frozen = freezeAt(db.name, isItsJob);
    const request = await run(db, await define(fixture, { actions: [job('once')] }));
    await frozen;
    await kill(() => endTask(request, 'once', 'run-for'));
    await request.phase('Succeed');
    assert.equal(proxy.writes.filter(isItsJob).length, 1);
  },

  async 'A request knows its own Parameter after a crash'({ fixture, freezeAt, kill }) {
    const db = await fixture.cluster(SINGLE);
    const frozen = freezeAt(
      db.name,
      ({ path, body }) => path.endsWith('/parameters') && body.includes(db.name),
    );
    const request = await db.request(reconfigure());
    await frozen;
    const { metadata } = await fixture.get(parameters, request.name);
    await kill();
    await request.phase('Succeed');
    assert.equal((await fixture.get(parameters, request.name)).metadata.uid, metadata.uid);
  },

  async 'No data is restored over a pod that the request has already added'({ fixture, freezeAt, kill }) {
    const db = await fixture.cluster({ components: [withVolume()] });
    const name = uniqueName('source');
    await (await db.request({ type: 'Backup', backup: { backupName: name } })).phase('Succeed');
    const frozen = freezeAt(db.name, (write) => isSpecWrite(db.name, write));
    const request = await db.request(scaleOut(1, { fromBackup: { name } }));
    await frozen;
    const made = () => fixture.list(restores, { [Label.opsName]: request.name });
    await kill(async () => fixture.kube.delete(restores, (await made())[0]!.metadata));
    assert.match(await request.ends('Failed', 'OpsRequestFailed'), /not overwritten/);
    assert.deepEqual(await made(), []);
  },

  async 'The agent gets one call, though the worker died during it'({ fixture, kill }) {
    const db = await fixture.cluster({ components: [{ componentDef: 'replicated' }] });
    await behave(db, { switchover: 'hang' });
    const calls = () => fixture.backend.switchoverCalls(fixture.namespace, db.name);
    const request = await db.request(switchOver(db));
    await eventually('the call', async () => (await calls()).length > 0);
    await kill();
    await request.phase('Succeed');
    assert.equal((await calls()).length, 1);
    assert.deepEqual(
      (await db.pods()).map(({ metadata }) => metadata.labels?.[Label.role]),
      ['follower', 'leader'],
    );
  },

  async 'With enqueueOnForce a forced request waits, even across a restart'({ fixture, kill }) {
    const db = await fixture.cluster(SINGLE);
    const first = await stuck(db, resize('10m'));
    const second = await db.request({ ...resize('20m'), force: true, enqueueOnForce: true });
    await second.queued();
    await kill();
    await db.release(0);
    await Promise.all([first.phase('Succeed'), second.phase('Succeed')]);
    assertStartedAfter(second, first);
  },

  async 'A TTL holds across a restart'({ fixture, kill }) {
    const db = await fixture.cluster(SINGLE);
    const request = await db.request({ ...reconfigure(), ttlSecondsAfterSucceed: 3600 });
    const completedAt = Date.parse((await request.phase('Succeed')).status!.completionTimestamp!);
    let seconds = 0;
    await kill(() => {
      // Only now is it known how long the others took to reach the crash.
      seconds = Math.ceil((Date.now() - completedAt) / 1000) + 10;
      return request.patch({ spec: { ttlSecondsAfterSucceed: seconds } });
    });
    assert.ok((await request.gone()) >= completedAt + seconds * 1000);
  },

  async 'A request that upstream left Running is finished without another write'({ fixture, proxy, kill }) {
    const db = await fixture.cluster(SINGLE);
    const name = uniqueName('inherited');
    const startTimestamp = timestamp(Date.now());
    const lastConfiguration = { components: { main: { replicas: 1 } } };
    await kill(async () => {
      await db.request(scaleOut(1), { name });
      const { metadata } = await db.edit((cluster) => {
        cluster.metadata.annotations = {
          [Annotation.queue]: `[{"name":"${name}","type":"HorizontalScaling"}]`,
        };
        cluster.spec.componentSpecs![0]!.replicas = 2;
      });
      const status: Status = { phase: 'Running', progress: '0/1', startTimestamp, lastConfiguration };
      await fixture.patch(
        opsRequests,
        name,
        { status: { ...status, clusterGeneration: metadata.generation } },
        { subresource: 'status' },
      );
    });
    const { status } = await fixture.until(
      opsRequests,
      name,
      'to succeed',
      (each) => each.status?.phase === 'Succeed',
    );
    assert.deepEqual(
      [status?.progress, status?.startTimestamp, status?.lastConfiguration],
      ['1/1', startTimestamp, lastConfiguration],
    );
    await db.queueIsFree();
    assert.deepEqual(
      proxy.writes.filter((write) => isSpecWrite(db.name, write)),
      [],
    );
  },

  async 'A Running request that vanishes while no operator runs holds nobody up'({ fixture, kill }) {
    const db = await fixture.cluster(SINGLE);
    const vanishing = await stuck(db);
    const next = await db.request(reconfigure());
    await next.queued();
    await kill(async () => {
      await vanishing.patch({ metadata: { finalizers: null } });
      await vanishing.delete();
    });
    await next.phase('Succeed');
    await db.queueIsFree();
  },
};

describe('OpsRequest, through a crash', () => {
  let fixture: OpsFixture<StandIn>;
  const test = together('operators', {
    async before() {
      fixture = new OpsFixture(await standInOn(await simulatedCluster(), [NAMESPACE]), NAMESPACE);
      fixture.defer(() => fixture.backend.stop());
      await fixture.open();
    },
    after: () => fixture.close(),
  });

  declareCrashes({ ...CASES, ...swapCrashes }, (title, body) => test(title, () => body(fixture)));
});
