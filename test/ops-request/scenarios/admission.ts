import assert from 'node:assert/strict';
import { Annotation, OPS_FINALIZER, opsRequests, type Spec } from '../../../src/api/ops-request/wire.js';
import type { TestCluster } from '../fixture/cluster.js';
import { conditionOf, TestRequest } from '../fixture/request.js';
import {
  assertUnwritten,
  expand,
  MAIN,
  reconfigure,
  resize,
  scaleOut,
  type Scenario,
  SINGLE,
} from './helpers.js';

const componentName = 'nothing';
const NAMING_A_COMPONENT: Spec[] = [
  { type: 'Restart', restart: [{ componentName }] },
  { type: 'Stop', stop: [{ componentName }] },
  { type: 'Start', start: [{ componentName }] },
  scaleOut(1, {}, componentName),
  resize('10m', componentName),
  expand('11Gi', 'data', componentName),
  reconfigure(componentName),
  { type: 'Upgrade', upgrade: { components: [{ componentName, serviceVersion: '1.37.0' }] } },
  { type: 'Expose', expose: [{ componentName, switch: 'Enable', services: [{ name: 'out' }] }] },
  { type: 'Switchover', switchover: [{ componentName, instanceName: 'pod-0' }] },
];

/** By an edit of its own, so that its queue is empty. */
async function makeUpdating(db: TestCluster): Promise<void> {
  await db.hold(1);
  await db.edit(({ spec }) => (spec.componentSpecs![0]!.replicas = 2));
  await db.phase('Updating');
}

export function admission(scenario: Scenario): void {
  scenario('A request for no Cluster is ClusterNotFound, and can be deleted', async (fixture) => {
    const request = await TestRequest.create(fixture, {
      clusterName: 'absent',
      type: 'Restart',
      restart: [MAIN],
    });
    assert.match(await request.refused('ClusterNotFound'), /spec\.clusterName.*absent/);
    await request.delete();
    await request.gone();
  });

  scenario('A succeeded request keeps its status when its Cluster goes', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    // The finalizer keeps it in view after the operator has let it go.
    const request = await db.request(reconfigure(), { finalizers: ['example.com/keep'] });
    const { status } = await request.phase('Succeed');
    await db.queueIsFree();
    await db.delete();
    await request.delete();

    const released = await fixture.until(
      opsRequests,
      request.name,
      'to be released',
      ({ metadata }) => !metadata.finalizers?.includes(OPS_FINALIZER),
    );
    assert.deepEqual(released.status, status);
  });

  scenario('Every type refuses an unknown component, and leaves the Cluster unwritten', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    for (const request of await Promise.all(NAMING_A_COMPONENT.map((spec) => db.request(spec)))) {
      assert.match(await request.refused(), /^spec\.\S+\[0\]\.componentName: .*"nothing"/);
    }
    await assertUnwritten(db);
  });

  scenario(
    'What can never work is refused by its field, and leaves the Cluster unwritten',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      const cases: [Spec, RegExp][] = [
        [{ type: 'Restart' }, /spec\.restart /],
        [scaleOut(100), /spec\.horizontalScaling\[0\].*replicasLimit/],
        [{ type: 'HorizontalScaling', horizontalScaling: [{ ...MAIN, shards: 2 }] }, /\[0\]\.shards/],
        [{ type: 'Reconfiguring', reconfigures: [MAIN] }, /spec\.reconfigures/],
        [{ type: 'Backup' }, /spec\.backup\.backupPolicyName/],
        [{ type: 'Backup', backup: { retentionPeriod: 'a week' } }, /spec\.backup\.retentionPeriod/],
      ];
      for (const [spec, message] of cases) assert.match(await (await db.request(spec)).refused(), message);
      await assertUnwritten(db);
    },
  );

  scenario('A request past a limit is refused, naming the field and the limit', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const restart = Array.from({ length: 201 }, (_, index) => ({ componentName: `c${index}` }));
    const wide = await db.request({ type: 'Restart', restart });
    assert.equal(await wide.refused(), 'spec.restart has 201 components, and the limit is 200');
    const annotations = { note: 'x'.repeat(255 * 1024) };
    const heavy = await db.request({ type: 'Restart', restart: [MAIN] }, { annotations });
    assert.equal(await heavy.refused(), 'metadata.annotations has 261124 bytes, and the limit is 131072');
    const long = await db.request(scaleOut(1, { offlineInstancesToOnline: ['x'.repeat(100_000)] }));
    assert.match(
      await long.refused(),
      /^spec\.horizontalScaling has \d+ characters, and the limit is 100000$/,
    );
    const many = Array.from({ length: 101 }, (_, index) => `r${index}`).join();
    const needy = await db.request(
      { type: 'Restart', restart: [MAIN] },
      { annotations: { [Annotation.dependsOn]: many } },
    );
    assert.match(await needy.refused(), /dependent-on-successful-ops has 101 entries, and the limit is 100$/);
    await assertUnwritten(db);
  });

  // Upstream's CRD admits only the types that we serve.
  if (!process.env.UPSTREAM_CRDS) {
    scenario('A type of the other dialect ends OpsTypeNotSupported', async (fixture) => {
      const request = await TestRequest.create(fixture, { clusterName: 'db', type: 'DataScript' });
      assert.match(await request.refused('OpsTypeNotSupported'), /spec\.type: DataScript/);
    });
  }

  scenario('On an Updating Cluster a Restart fails, sooner with a short wait', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await makeUpdating(db);
    assert.match(await (await db.restart()).refused(), /is Updating.*preConditionDeadlineSeconds/);

    const rebuild = await db.restart({ preConditionDeadlineSeconds: 2 });
    assert.match(await rebuild.refused(), /is Updating.*after the 2s/);
    const { metadata, status } = await rebuild.read();
    const waitedFrom = Date.parse(metadata.annotations![Annotation.queueEndTime]!);
    assert.ok(Date.parse(status!.completionTimestamp!) - waitedFrom >= 2000);
    await db.queueIsFree();
    assert.equal((await db.component()).annotations, undefined);
  });

  scenario(
    'A request with a wait keeps its turn, and starts once the Cluster is Running',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      await makeUpdating(db);
      const restart = await db.restart({ preConditionDeadlineSeconds: 600 });
      await restart.until('to say why it waits', (request) =>
        conditionOf(request, 'WaitForProgressing')?.message.includes('to be Running'),
      );
      assert.deepEqual(await db.queue(), [{ name: restart.name, type: 'Restart' }]);
      assert.deepEqual(restart.phases, ['Pending']);

      await db.release(1);
      assert.equal((await restart.phase('Succeed')).status?.progress, '2/2');
    },
  );
}
