import assert from 'node:assert/strict';
import { services } from '../../../src/api/core/objects.js';
import { volumeClaims } from '../../../src/api/core/storage.js';
import { backups } from '../../../src/api/ops-request/kubeblocks.js';
import { FIXED_CLASS } from '../../../src/sandbox/kubeblocks/catalog.js';
import { uniqueName } from '../../support/fixture.js';
import { conditionOf } from '../fixture/request.js';
import { itemsOf, outcomeOf } from '../portable/outcome.js';
import { NEW_VERSION } from './catalog.js';
import {
  assertUnwritten,
  behave,
  CONFIGURED,
  CONTENT,
  expand,
  expose,
  having,
  PARAMETER,
  reconfigure,
  type Scenario,
  SINGLE,
  statusOf,
  withVolume,
} from './helpers.js';
import { configurations, type FileChange, OPS_NAME, OPS_TYPE } from './wire.js';

export function types(scenario: Scenario): void {
  scenario('A VolumeExpansion to 11Gi succeeds on a capacity rounded up to 12Gi', async (fixture) => {
    const db = await fixture.cluster(having(withVolume('sandbox', 3)));
    await behave(db, 'round-up', '4Gi');
    const { status, list } = await outcomeOf(await db.request(expand('11Gi')));
    assert.equal(status.progress, '3/3');
    assert.deepEqual(
      itemsOf(status),
      [0, 1, 2].map((ordinal) => `data PVC/data-${db.podName(ordinal)} Succeed`),
    );
    assert.deepEqual(
      (await list(volumeClaims)).map((claim) => claim.status?.capacity?.storage),
      ['12Gi', '12Gi', '12Gi'],
    );
  });

  scenario(
    'Shrinking, an unknown claim template and a class that cannot expand are refused',
    async (fixture) => {
      const db = await fixture.cluster(having(withVolume(), { ...withVolume(FIXED_CLASS), name: 'fixed' }));
      await fixture.until(
        volumeClaims,
        `data-${db.podName(0)}`,
        'to be bound',
        ({ status }) => status?.capacity,
      );
      assert.match(await (await db.request(expand('9Gi'))).refused(), /9Gi/);
      assert.match(await (await db.request(expand('11Gi', 'absent'))).refused(), /absent/);
      assert.match(
        await (await db.request(expand('11Gi', 'data', 'fixed'))).refused(),
        new RegExp(FIXED_CLASS),
      );
      await assertUnwritten(db);
    },
  );

  scenario('A second VolumeExpansion is refused while one is Running', async (fixture) => {
    const db = await fixture.cluster(having(withVolume()));
    await behave(db, 'tasks', 'hold');
    const first = await db.request(expand('11Gi'));
    await first.phase('Running');
    assert.match(await (await db.request(expand('12Gi'))).refused(), new RegExp(first.name));
    await behave(db, 'tasks', 'run');
    await first.phase('Succeed');
  });

  scenario('An Upgrade follows only the components whose version differs', async (fixture) => {
    const db = await fixture.cluster(
      having({ replicas: 1 }, { name: 'side', componentDefRef: 'replicated', replicas: 1 }),
    );
    const { status } = await outcomeOf(
      await db.request({ type: 'Upgrade', upgrade: { clusterVersionRef: NEW_VERSION } }),
    );
    assert.deepEqual([status.progress, Object.keys(status.components ?? {})], ['1/1', ['main']]);
  });

  scenario('Two configurations are both patched, and a stale Finished is ignored', async (fixture) => {
    const db = await fixture.cluster(CONFIGURED);
    await behave(db, 'tasks', 'hold');
    const request = await db.request(reconfigure({ server: PARAMETER, extra: CONTENT }));
    await request.until(
      'to have looked',
      (each) => each.status?.phase === 'Running' && conditionOf(each, 'ReconfigurePersisted'),
    );
    const { spec } = await fixture.get(configurations, `${db.name}-main`);
    assert.deepEqual(
      spec.configItemDetails.map((item) => item.configFileParams),
      [{ 'my.cnf': { parameters: { max_connections: '200' } } }, { 'notes.txt': { content: 'new' } }],
    );
    // A whole other request, which a Reconfiguring does not exclude, gives it time to go wrong.
    await (await db.restart()).phase('Succeed');
    assert.equal((await request.read()).status?.phase, 'Running');

    await behave(db, 'tasks', 'run');
    await request.ends('Succeed', 'ReconfigureSucceed');
    const { progress, reconfiguringStatus } = await statusOf(request);
    assert.deepEqual(
      reconfiguringStatus?.configurationStatus.map(({ name, status }) => `${name} ${status}`),
      ['server Finished', 'extra Finished'],
    );
    assert.equal(progress, '2/2');
    await (await db.request(reconfigure({ server: PARAMETER }))).ends('Succeed', 'ReconfigureNoChanged');
  });

  scenario(
    'A change of the wrong form is refused, and one that KubeBlocks gives up on fails',
    async (fixture) => {
      const db = await fixture.cluster(CONFIGURED);
      const wrong: [RegExp, Record<string, FileChange>][] = [
        [/my\.cnf/, { server: { ...CONTENT, key: 'my.cnf' } }],
        [/notes\.txt/, { server: { ...PARAMETER, key: 'notes.txt' } }],
        [/absent/, { absent: CONTENT }],
      ];
      for (const [message, changes] of wrong)
        assert.match(await (await db.request(reconfigure(changes))).refused(), message);
      assert.equal((await fixture.get(configurations, `${db.name}-main`)).metadata.generation, 1);

      await behave(db, 'tasks', 'fail');
      const request = await db.request(reconfigure({ server: PARAMETER }));
      assert.match(await request.ends('Failed', 'OpsRequestFailed'), /told to fail/);
      assert.equal(conditionOf(await request.read(), 'ReconfigureFailed')?.status, 'False');
    },
  );

  scenario(
    'A NodePort is done when it exists, a LoadBalancer with an ingress, a removal when it is gone',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      await behave(db, 'lag', '500');
      const name = `${db.name}-main`;
      const servicesAfter = async (outcome: ReturnType<typeof outcomeOf>) =>
        (await (await outcome).list(services)).map(({ metadata, status }) =>
          [metadata.name, ...(status?.loadBalancer?.ingress ?? []).map(({ hostname }) => hostname)].join(' '),
        );
      const node = await db.request(expose({ name: 'node', serviceType: 'NodePort' }));
      assert.deepEqual(await servicesAfter(outcomeOf(node)), [name, `${name}-node`]);

      const balanced = await db.request(expose({ name: 'public', serviceType: 'LoadBalancer' }));
      await balanced.phase('Running');
      await db.phase('Running');
      await fixture.patch(
        services,
        `${name}-public`,
        { status: { loadBalancer: { ingress: [{ hostname: 'db.example.com' }] } } },
        { subresource: 'status' },
      );
      assert.deepEqual(await servicesAfter(outcomeOf(balanced)), [name, `${name}-public db.example.com`]);
      assert.deepEqual(await servicesAfter(outcomeOf(await db.request(expose()))), [name]);
    },
  );

  scenario('A Backup takes the method that is named, and its failure is mirrored', async (fixture) => {
    const db = await fixture.cluster(having(withVolume()));
    await behave(db, 'tasks', 'fail');
    const backupName = uniqueName('backup');
    const request = await db.request({ type: 'Backup', backupSpec: { backupName, backupMethod: 'dump' } });
    assert.match(await request.ends('Failed', 'OpsRequestFailed'), /told to fail/);
    const { metadata, spec } = await fixture.get(backups, backupName);
    assert.equal(spec.backupMethod, 'dump');
    assert.deepEqual(metadata.labels, {
      'app.kubernetes.io/instance': db.name,
      [OPS_NAME]: request.name,
      [OPS_TYPE]: 'Backup',
      'kubeblocks.io/backup-protection': 'Retain',
    });
  });

  scenario('An unknown backup method fails at once', async (fixture) => {
    const db = await fixture.cluster(having(withVolume()));
    const request = await db.request({ type: 'Backup', backupSpec: { backupMethod: 'absent' } });
    assert.match(await request.refused(), /absent/);
    assert.deepEqual(await fixture.list(backups, { [OPS_NAME]: request.name }), []);
  });
}
