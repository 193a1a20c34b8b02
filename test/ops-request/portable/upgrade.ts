import assert from 'node:assert/strict';
import type { TestCluster } from '../fixture/cluster.js';
import type { Scenario } from '../fixture/fixture.js';
import { detailsOf, type TestRequest } from '../fixture/request.js';
import { monitoredDefinition } from './catalog.js';
import { census, outcomeOf, uidsOf } from './outcome.js';

export function upgradeScenarios(scenario: Scenario): void {
  scenario(
    'an Upgrade that is applied in place succeeds once the same pods run the new image',
    async (fixture) => {
      const db = await fixture.cluster();
      const uids = await db.podUids();
      const { status, pods } = await outcomeOf(await upgrade(db, '1.37.0'));

      assert.deepEqual(census(pods), ['main-0', 'main-1']);
      assert.deepEqual(uidsOf(pods), uids);
      for (const pod of pods) assert.match(pod.status?.containerStatuses?.[0]?.image ?? '', /busybox:1\.37$/);
      assert.equal(status.progress, '2/2');
      assert.deepEqual(status.lastConfiguration?.components?.main, {
        componentDefinitionName: 'plain',
        serviceVersion: '1.36.0',
      });
    },
  );

  scenario(
    'an Upgrade needs an image for an exporter that is disabled, and does not wait for it',
    async (fixture) => {
      const componentDef = await monitoredDefinition(fixture);
      const db = await fixture.cluster({
        components: [{ componentDef, replicas: 1, disableExporter: true }],
      });
      assert.match(await (await upgrade(db, '1.98.0')).refused(), /has an image for container exporter/);
      const { pods } = await outcomeOf(await upgrade(db, '1.37.0'));
      assert.deepEqual(
        pods[0]?.spec.containers.map(({ image }) => image?.replace(/.*\//, '')),
        ['busybox:1.37'],
      );
    },
  );

  scenario('an Upgrade to a missing image says so, and the one after it gets through', async (fixture) => {
    const componentDef = await monitoredDefinition(fixture);
    const db = await fixture.cluster({ components: [{ componentDef, disableExporter: true }] });
    const [healthy] = await db.podUids();
    const bad = await upgrade(db, '1.99.0');
    await bad.until('to pass on the reason', (request) =>
      detailsOf(request).some(({ message }) =>
        /is failing: container app .*\(.*busybox:missing/.test(message!),
      ),
    );
    await db.phase('Failed');
    await bad.patch({ spec: { timeoutSeconds: 1 } });
    await bad.phase('Aborted');

    const repair = await upgrade(db, '1.36.0');
    const { pods } = await outcomeOf(repair);
    assert.deepEqual(census(pods), ['main-0', 'main-1']);
    assert.equal(uidsOf(pods)[0], healthy);
  });

  scenario('an Upgrade that another writer sets back fails', async (fixture) => {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    await db.hold(0);
    const request = await upgrade(db, '1.37.0');
    await request.phase('Running');
    await db.edit(({ spec }) => (spec.componentSpecs![0]!.serviceVersion = '1.36.0'));
    await db.release(0);
    assert.match(await request.ends('Failed', 'OpsRequestFailed'), /serviceVersion "1\.36\.0"/);
  });

  scenario(
    'a version that is partial, or that no release offers, is refused with no write',
    async (fixture) => {
      const db = await fixture.cluster({ components: [{ replicas: 1 }] });
      const { spec } = await db.read();
      assert.match(await (await upgrade(db, '17.5')).refused(), /serviceVersion.*17\.5/);
      assert.match(await (await upgrade(db, '17.5.0')).refused(), /serviceVersion.*1\.37\.0/);
      assert.deepEqual((await db.read()).spec, spec);
    },
  );
}

function upgrade(db: TestCluster, serviceVersion: string): Promise<TestRequest> {
  return db.request({
    type: 'Upgrade',
    upgrade: { components: [{ componentName: 'main', serviceVersion }] },
  });
}
