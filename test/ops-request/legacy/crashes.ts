import assert from 'node:assert/strict';
import { pods } from '../../../src/api/core/objects.js';
import { timestamp } from '../../../src/api/core/time.js';
import { backups } from '../../../src/api/ops-request/kubeblocks.js';
import { Annotation, Label } from '../../../src/api/ops-request/wire.js';
import type { Write } from '../../support/api-proxy.js';
import { uniqueName } from '../../support/fixture.js';
import { type CrashCases, isSpecWrite } from '../fixture/crash.js';
import {
  createCredential,
  endJob,
  envOf,
  having,
  jobsOf,
  scaleTo,
  script,
  SINGLE,
  switchTo,
  withVolume,
} from './helpers.js';
import { REPLICATED } from './jobs.js';
import type { LegacyStandIn } from './stand-in/index.js';
import { requests, SNAPSHOT } from './wire.js';

function creates(plural: string, cluster: string): (write: Write) => boolean {
  return ({ path, body }) => path.endsWith(`/${plural}`) && body.includes(cluster);
}

export const CRASHES: CrashCases<LegacyStandIn> = {
  async 'A scale-out from 3 ends at 5, though the worker died just after its write'({
    fixture,
    freezeAt,
    kill,
  }) {
    const db = await fixture.cluster(having({ replicas: 3 }));
    const frozen = freezeAt(db.name, (write) => isSpecWrite(db.name, write));
    const request = await db.request(scaleTo(5));
    await frozen;
    await kill();
    assert.equal((await request.phase('Succeed')).status?.progress, '2/2');
    assert.equal((await db.component()).replicas, 5);
  },

  async 'Stop keeps the true counts, though the worker died just after its write'({
    fixture,
    freezeAt,
    kill,
  }) {
    const db = await fixture.cluster();
    const frozen = freezeAt(db.name, (write) => isSpecWrite(db.name, write));
    const request = await db.request({ type: 'Stop' });
    await frozen;
    await kill();
    assert.equal((await request.phase('Succeed')).status?.progress, '2/2');
    assert.equal((await db.read()).metadata.annotations?.[SNAPSHOT], '{"main":2}');
  },

  async 'Start knows the counts, though the worker died just after removing them'({
    fixture,
    freezeAt,
    kill,
  }) {
    const db = await fixture.cluster();
    await (await db.request({ type: 'Stop' })).phase('Succeed');
    const frozen = freezeAt(db.name, (write) => isSpecWrite(db.name, write));
    const request = await db.request({ type: 'Start' });
    await frozen;
    await kill();
    assert.equal((await request.phase('Succeed')).status?.progress, '2/2');
  },

  async 'A Restart restarts once, though the worker died between its writes'({ fixture, freezeAt, kill }) {
    const db = await fixture.cluster(SINGLE);
    const frozen = freezeAt(db.name, ({ path }) => path.endsWith(`/${db.name}-main`));
    const request = await db.restart();
    await frozen;
    await kill();
    assert.equal((await request.phase('Succeed')).status?.progress, '1/1');
    const versions = await fixture.versionsOf(pods, db.podName(0));
    assert.equal(new Set(versions.map(({ metadata }) => metadata.uid)).size, 2);
  },

  async 'There is one Backup, though the worker died just after making it'({ fixture, freezeAt, kill }) {
    const db = await fixture.cluster(having(withVolume()));
    const frozen = freezeAt(db.name, creates('backups', db.name));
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

  async 'Two pods get two Jobs despite a retry, and one failure ends Failed at 1/2'({
    fixture,
    freezeAt,
    kill,
  }) {
    const db = await fixture.cluster(having({ componentDefRef: 'replicated', replicas: 3 }));
    await createCredential(db);
    const followers = (await db.pods()).slice(1).map(({ status }) => status?.podIP);
    const frozen = freezeAt(db.name, creates('jobs', db.name));
    const request = await db.request(script({ selector: { matchLabels: { [Label.role]: 'secondary' } } }));
    await frozen;
    await kill();
    await request.phase('Running');
    const made = await jobsOf(db, 2);
    assert.deepEqual(made.map((job) => envOf(job).KB_HOST).sort(), followers.sort());

    await endJob(db, made[0]!, 'Failed');
    await endJob(db, made[1]!, 'Complete');
    const { status } = await request.phase('Failed');
    assert.equal(status?.progress, '1/2');
    assert.match(JSON.stringify(status), /exited with 1\b/);
    assert.equal((await jobsOf(db)).length, 2);
  },

  async 'A Switchover runs one Job, though the worker died just after making it'({
    fixture,
    freezeAt,
    kill,
  }) {
    const db = await fixture.cluster(REPLICATED);
    const frozen = freezeAt(db.name, creates('jobs', db.name));
    const request = await db.request(switchTo('*'));
    await frozen;
    const job = (await jobsOf(db))[0]!;
    await kill(async () => {
      await endJob(db, job, 'Complete');
      fixture.backend.promote(fixture.namespace, db.podName(1));
    });
    await request.phase('Succeed');
    assert.deepEqual(
      (await jobsOf(db, 0)).filter(({ metadata }) => metadata.uid !== job.metadata.uid),
      [],
    );
  },

  async 'A TTL holds across a restart'({ fixture, kill }) {
    const db = await fixture.cluster(SINGLE);
    const request = await db.restart({ ttlSecondsAfterSucceed: 3600 });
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
      await db.request(scaleTo(2), { name });
      const { metadata } = await db.edit((cluster) => {
        cluster.metadata.annotations = {
          [Annotation.queue]: `[{"name":"${name}","type":"HorizontalScaling"}]`,
        };
        cluster.spec.componentSpecs![0]!.replicas = 2;
      });
      const status = {
        phase: 'Running' as const,
        progress: '0/1',
        startTimestamp,
        lastConfiguration,
        clusterGeneration: metadata.generation,
      };
      await fixture.patch(requests, name, { status }, { subresource: 'status' });
    });
    const { status } = await fixture.until(
      requests,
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
};
