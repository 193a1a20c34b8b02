import assert from 'node:assert/strict';
import { pods } from '../../../src/api/core/objects.js';
import { eventually } from '../../support/eventually.js';
import { assertNoLeak } from '../../support/leaks.js';
import { conditionOf, detailsOf } from '../fixture/request.js';
import { itemsOf, outcomeOf, rolesOf } from '../portable/outcome.js';
import {
  containerOf,
  createCredential,
  createSecret,
  endJob,
  envOf,
  having,
  jobsOf,
  MAIN,
  type Scenario,
  script,
  SINGLE,
  switchTo,
} from './helpers.js';
import { configMaps, jobs, OPS_NAME, OPS_TYPE } from './wire.js';

export const REPLICATED = having({ componentDefRef: 'replicated' });

export function switchovers(scenario: Scenario): void {
  scenario(
    'A Switchover runs the Job of the definition, and succeeds only once the role has moved',
    async (fixture) => {
      const db = await fixture.cluster(REPLICATED);
      const [leader, candidate] = [db.podName(0), db.podName(1)];
      const request = await db.request(switchTo(candidate));
      const job = (await jobsOf(db))[0]!;

      assert.equal(job.metadata.name, `kb-switchover-job-${db.name}-main-1`);
      assert.equal(job.metadata.labels?.['kubeblocks.io/switchover-job'], 'kb-switchover-job');
      const { name, image, command, args, volumeMounts } = containerOf(job);
      assert.deepEqual(
        [name, image, command, args],
        ['kb-switchover-job-container', 'busybox:1.35', ['/scripts/switchover'], ['named']],
      );
      const { restartPolicy, volumes } = job.spec.template.spec!;
      assert.deepEqual(
        [restartPolicy, volumes?.map((each) => each.name), volumeMounts?.map((each) => each.mountPath)],
        ['Never', ['scripts'], ['/scripts']],
      );
      assert.deepEqual(
        Object.entries(envOf(job)),
        Object.entries({
          PASSWORD: `${db.name}-conn-credential/password`,
          KB_REPLICATION_PRIMARY_POD_IP: (await fixture.get(pods, leader)).status?.podIP,
          KB_REPLICATION_PRIMARY_POD_NAME: leader,
          KB_REPLICATION_PRIMARY_POD_FQDN: `${leader}.${db.name}-main-headless`,
          FROM_LEADER: 'yes',
          KB_SWITCHOVER_CANDIDATE_NAME: candidate,
          KB_SWITCHOVER_CANDIDATE_FQDN: `${candidate}.${db.name}-main-headless`,
        }),
      );

      await endJob(db, job, 'Complete');
      await request.until(
        'to see the Job end',
        ({ status }) => status && itemsOf(status).includes(`CheckJob/${job.metadata.name} Succeed`),
      );
      fixture.backend.promote(fixture.namespace, candidate);
      const outcome = await outcomeOf(request);
      assert.equal(rolesOf(outcome.pods.filter(({ metadata }) => metadata.name === candidate))[0], 'primary');
      assert.equal(outcome.status.progress, '1/1');
      assert.deepEqual(itemsOf(outcome.status), [
        `CheckJob/${job.metadata.name} Succeed`,
        'CheckRoleLabel/main Succeed',
        'main Succeed',
      ]);
      assert.deepEqual(JSON.parse(conditionOf(await request.read(), 'Switchover')!.message), {
        main: { ...MAIN, instanceName: candidate, OldPrimary: leader, Cluster: db.name },
      });
      await eventually('the Job to be given its TTL', async () => {
        const found = await fixture.kube.find(jobs, job.metadata);
        return !found || found.spec.ttlSecondsAfterFinished === 5;
      });
    },
  );

  scenario(
    'A failed Job fails with its exit code, and the next request does not trust it',
    async (fixture) => {
      const db = await fixture.cluster(REPLICATED);
      const first = await db.request(switchTo(db.podName(1)));
      const failed = (await jobsOf(db))[0]!;
      await endJob(db, failed, 'Failed');
      const ended = await first.phase('Failed');
      assert.match(
        detailsOf(ended)
          .map(({ message }) => message)
          .join('\n'),
        /exited with 1\b/,
      );
      await db.queueIsFree();

      const second = await db.request(switchTo('*'));
      const own = await eventually('a Job of its own', async () =>
        (await jobsOf(db)).find(({ metadata }) => metadata.uid !== failed.metadata.uid),
      );
      assert.deepEqual(containerOf(own).args, ['any']);
      await endJob(db, own, 'Complete');
      fixture.backend.promote(fixture.namespace, db.podName(1));
      await second.phase('Succeed');
    },
  );

  scenario('The leader, a stranger, and a component with no switchover are refused', async (fixture) => {
    const db = await fixture.cluster(
      having({ componentDefRef: 'replicated' }, { name: 'side', replicas: 1 }),
    );
    for (const pod of [db.podName(0), db.podName(0, 'side'), db.podName(7)]) {
      assert.match(await (await db.request(switchTo(pod))).refused(), new RegExp(pod));
    }
    assert.match(await (await db.request(switchTo('*', 'side'))).refused(), /side/);
    assert.deepEqual(await jobsOf(db, 0), []);
  });
}

export function scripts(scenario: Scenario): void {
  scenario('A DataScript runs one Job against the Service, with its script as data', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await createCredential(db);
    const request = await db.request(script({ script: ['select "$(KB_PASSWD)", `id`'] }));
    const job = (await jobsOf(db))[0]!;

    assert.match(job.metadata.name, new RegExp(`^${db.name}-script-${request.name}-[a-z]{4}$`));
    const { labels, ownerReferences } = job.metadata;
    assert.deepEqual(
      [labels?.[OPS_NAME], labels?.[OPS_TYPE], ownerReferences?.[0]?.uid],
      [request.name, 'DataScript', request.ref.uid],
    );
    const { name, image, command = [], args = [] } = containerOf(job);
    assert.deepEqual([name, image, job.spec.backoffLimit], ['datascript', 'busybox:1.35', 0]);
    // No shell stands between the script and the client.
    assert.equal(command[0], 'mysql');
    assert.doesNotMatch([...command, ...args].join(' '), /select|PASSWD/);
    const env = envOf(job);
    assert.match(env.KB_HOST ?? '', new RegExp(`^${db.name}-main\\b`));
    assert.deepEqual(
      [env.KB_USER, env.KB_PASSWD],
      [`${db.name}-conn-credential/username`, `${db.name}-conn-credential/password`],
    );
    assert.ok(Object.values(env).includes('select "$$(KB_PASSWD)", `id`'), JSON.stringify(env));

    await endJob(db, job, 'Complete');
    assert.equal((await request.phase('Succeed')).status?.progress, '1/1');
  });

  scenario('No script, no matching pod and an unknown engine each fail with no Job', async (fixture) => {
    const db = await fixture.cluster(
      having({ replicas: 1 }, { name: 'other', componentDefRef: 'configured', replicas: 1 }),
    );
    await createCredential(db);
    assert.match(await (await db.request(script({ script: undefined }))).refused(), /script/);
    assert.match(
      await (await db.request(script({ selector: { matchLabels: { no: 'such' } } }))).refused(),
      /selector/,
    );
    assert.match(await (await db.request(script({ componentName: 'other' }))).refused(), /mongodb/);
    assert.deepEqual(await jobsOf(db, 0), []);
  });
}

export function secrets(scenario: Scenario, log: () => string): void {
  scenario("No Secret's value reaches a history, status, Event, Job or log", async (fixture) => {
    const { sandbox, namespace } = fixture;
    const marker = 'planted-in-every-secret';
    const db = await fixture.cluster(REPLICATED);
    const [login, source] = [`${db.name}-login`, `${db.name}-source`];
    await createCredential(db, marker);
    await createSecret(db, login, { user: marker, pass: marker });
    await createSecret(db, source, { sql: `select '${marker}'` });
    await fixture.kube.create(configMaps, {
      metadata: { namespace, name: source },
      data: { sql: 'select 2' },
    });
    const from = [{ name: source, key: 'sql' }];
    const spec = script({
      scriptFrom: { configMapRef: from, secretRef: from },
      secret: { name: login, usernameKey: 'user', passwordKey: 'pass' },
    });

    const requests = [];
    for (const outcome of ['Complete', 'Failed'] as const) {
      const request = await db.request(spec);
      const job = await eventually(
        'its Job',
        async () => (await fixture.list(jobs, { [OPS_NAME]: request.name }))[0],
      );
      const references = containerOf(job).env?.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? []);
      assert.deepEqual(references?.map(({ name, key }) => `${name}/${key}`).sort(), [
        `${login}/pass`,
        `${login}/user`,
        `${source}/sql`,
      ]);
      await endJob(db, job, outcome);
      await request.phase(outcome === 'Complete' ? 'Succeed' : 'Failed');
      requests.push(request);
    }
    // It fails, so that no TTL takes its Job out of the search.
    const switchover = await db.request(switchTo('*'));
    const job = await eventually('its Job', async () =>
      (await jobsOf(db)).find(({ metadata }) => metadata.name.startsWith('kb-switchover')),
    );
    await endJob(db, job, 'Failed');
    await switchover.phase('Failed');
    await assertNoLeak({ marker, sandbox, namespace, requests: [...requests, switchover], log: log() });
  });
}
