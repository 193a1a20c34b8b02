import assert from 'node:assert/strict';
import { Control } from '../../../src/api/batch-release/wire.js';
import { passes } from '../../support/eventually.js';
import type { Scenario } from '../../support/fixture.js';
import { deployment, statefulSet } from '../fixture/drivers.js';
import { batchesOf } from '../fixture/release.js';
import { BATCHES, kstatusOf, messageOf, pending, releaseWith } from './helpers.js';

const MISTAKES: [key: string, value: string][] = [
  [Control.soak, '5'],
  [Control.soak, '1m,2m,3m,4m'],
  [Control.batchDeadline, '-1m'],
  [Control.onFailure, 'undo'],
  [Control.paused, 'maybe'],
  [Control.abort, 'please'],
  ['sandglass.dev/saok', '5m'],
  ['sandglass.io/soak', '5m'],
];

export function badInput(scenario: Scenario): void {
  scenario('a bad annotation is named, and nothing is written until it is corrected', async (fixture) => {
    const workload = await pending(fixture, deployment);
    await workload.settles({ v1: 3 });
    const { generation } = (await workload.read()).metadata;
    let earlier = 'sandglass.dev/first';
    const release = await releaseWith(workload, { [earlier]: '' });
    for (const [key, value] of MISTAKES) {
      await release.annotate({ [earlier]: null, [key]: value });
      const found = Object.values<string>(Control).includes(key) ? `"${value}"` : 'none of';
      const refused = await release.until(`to name ${key}`, (now) =>
        messageOf(now).startsWith(`annotation ${key} is ${found}`),
      );
      assert.deepEqual(kstatusOf(refused), ['Stalled']);
      earlier = key;
    }
    assert.equal((await workload.read()).metadata.generation, generation);

    await release.annotate({ [earlier]: null });
    await release.batch(0);
  });

  scenario('a bad plan keeps the hold, goes no further, and carries on once corrected', async (fixture) => {
    const workload = await pending(fixture, statefulSet);
    const release = await releaseWith(workload, {});
    await release.batch(0);
    await release.editPlan({ batches: batchesOf([1, 'half', 3]), batchPartition: 1 });
    assert.match(messageOf(await release.reason('InvalidPlan')), /batches\[1\]\.canaryReplicas is "half"/);

    await workload.patch({ spec: { updateStrategy: { rollingUpdate: { partition: 3 } } } });
    await passes('the partition to be closed', async () =>
      assert.equal((await workload.read()).spec.updateStrategy?.rollingUpdate?.partition, 32767),
    );
    await workload.settles({ v1: 2, v2: 1 });
    await release.editPlan({ batches: batchesOf(BATCHES) });
    await release.batch(1);
  });

  scenario('a misspelt abort holds back a promotion, and no mistake blocks the real one', async (fixture) => {
    const workload = await pending(fixture, deployment);
    const release = await releaseWith(workload, {});
    await release.batch(0);
    await release.annotate({ 'sandglass.dev/abrot': 'true' });
    await release.promote();
    assert.equal((await release.reason('InvalidPlan')).status?.phase, 'Progressing');

    await release.editPlan({ batches: [] });
    await release.annotate({ [Control.abort]: 'true' });
    await release.reason('Aborted');
    await workload.settles({ v1: 3 });
  });

  scenario('no mistake blocks a deletion, which leaves no Recreate of ours', async (fixture) => {
    const workload = await pending(fixture, deployment);
    const release = await releaseWith(workload, {});
    await release.batch(0);
    await release.annotate({ [Control.soak]: 'long' });
    await release.editPlan({ batches: [] });
    await release.reason('InvalidPlan');

    await release.delete();
    const { spec } = await workload.read();
    assert.deepEqual([spec.paused, spec.strategy?.type, await workload.marks()], [true, 'RollingUpdate', []]);
  });
}
