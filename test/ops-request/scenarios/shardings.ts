import assert from 'node:assert/strict';
import { components } from '../../../src/api/ops-request/kubeblocks.js';
import { Label, type Spec } from '../../../src/api/ops-request/wire.js';
import { detailsOf } from '../fixture/request.js';
import { behave, expand, resize, scaleOut, type Scenario, withVolume } from './helpers.js';

const SHARD = { componentName: 'shard' };

function reshard(shards: number): Spec {
  return { type: 'HorizontalScaling', horizontalScaling: [{ ...SHARD, shards }] };
}

export function shardings(scenario: Scenario): void {
  scenario('A new shard is one item, and a cancel only warns', async (fixture) => {
    const db = await fixture.cluster({ shardings: [{ name: 'shard', shards: 2 }] });
    const before = (await fixture.list(components, { [Label.cluster]: db.name })).map(
      ({ metadata }) => metadata.name,
    );
    await behave(db, { lag: '600000' });
    const request = await db.request(reshard(3));
    await request.phase('Running');
    await request.cancel();
    assert.equal((await request.event('CancelActionNotSupported')).type, 'Warning');
    await behave(db, { lag: '0' });

    const ended = await request.phase('Succeed');
    const after = await fixture.list(components, { [Label.cluster]: db.name });
    const added = after.filter(({ metadata }) => !before.includes(metadata.name));
    assert.deepEqual(
      detailsOf(ended, 'shard').map(({ objectKey, status }) => [objectKey, status]),
      added.map(({ metadata }) => [`Component/${metadata.name}`, 'Succeed']),
    );
    assert.deepEqual([ended.status?.progress, after.length], ['1/1', 3]);
    assert.deepEqual(ended.status?.lastConfiguration?.components, { shard: { shards: 2 } });
  });

  scenario('Removing a shard waits for that shard, whatever else is named like one', async (fixture) => {
    const db = await fixture.cluster({
      components: [{ name: 'shard-api', replicas: 1 }],
      shardings: [{ name: 'shard', shards: 2 }],
    });
    const ended = await (await db.request(reshard(1))).phase('Succeed');
    const left = (await fixture.list(components, { [Label.cluster]: db.name })).map(
      ({ metadata }) => metadata.name,
    );
    assert.equal(left.length, 2);
    const [item, ...others] = detailsOf(ended, 'shard');
    assert.deepEqual([ended.status?.progress, item?.status, others], ['1/1', 'Succeed', []]);
    assert.ok(!left.includes(item!.objectKey!.replace('Component/', '')));
  });

  scenario(
    'A resharding that supersedes another ends only when its own number of shards exists',
    async (fixture) => {
      const db = await fixture.cluster({ shardings: [{ name: 'shard', shards: 1 }] });
      await behave(db, { lag: '600000' });
      const first = await db.request(reshard(4));
      await first.phase('Running');
      const second = await db.request({ ...reshard(2), force: true });
      await Promise.all([first.phase('Aborted'), second.phase('Running')]);
      await behave(db, { lag: '0' });

      const ended = await second.phase('Succeed');
      assert.deepEqual(
        [
          ended.status?.progress,
          detailsOf(ended, 'shard').map(({ message }) => message?.replace(/^\S+ /, '')),
        ],
        ['1/1', ['is running']],
      );
    },
  );

  scenario('An operation on a sharding reaches every shard, and reports under its name', async (fixture) => {
    const db = await fixture.cluster({ shardings: [{ name: 'shard', shards: 2, template: withVolume() }] });
    const run = async (spec: Spec) => {
      const ended = await (await db.request(spec)).phase('Succeed');
      assert.deepEqual(Object.keys(ended.status!.components!), ['shard'], spec.type);
      return ended.status!.progress;
    };
    const old = await db.podUids();
    assert.equal(await run({ type: 'Restart', restart: [SHARD] }), '2/2');
    assert.deepEqual(
      (await db.podUids()).filter((uid) => old.includes(uid)),
      [],
    );
    assert.equal(await run(resize('10m', 'shard')), '2/2');
    assert.equal(await run(expand('11Gi', 'data', 'shard')), '2/2');
    await db.phase('Running');
    assert.equal(await run(scaleOut(1, {}, 'shard')), '2/2');
    assert.equal(await run({ type: 'Stop' }), '4/4');
    assert.deepEqual(await db.podNames(), []);
  });
}
