import assert from 'node:assert/strict';
import { volumeClaims } from '../../../src/api/core/storage.js';
import { Label } from '../../../src/api/ops-request/wire.js';
import { detailsOf } from '../fixture/request.js';
import { assertUnwritten, behave, expand, type Scenario, withVolume } from './helpers.js';

export function volumes(scenario: Scenario): void {
  scenario('An expansion waits for every claim, and accepts a capacity rounded up', async (fixture) => {
    const db = await fixture.cluster({ components: [withVolume('sandbox', 3)] });
    await behave(db, { 'round-up': '4Gi', tasks: 'hold' });
    const request = await db.request(expand('11Gi'));
    await request.until(
      'to see three claims grow',
      (each) => detailsOf(each).filter(({ status }) => status === 'Processing').length === 3,
    );
    await behave(db, { tasks: 'run' });

    const ended = await request.phase('Succeed');
    assert.equal(ended.status?.progress, '3/3');
    assert.deepEqual(
      detailsOf(ended).map(({ group, objectKey }) => [group, objectKey]),
      [0, 1, 2].map((ordinal) => ['data', `PVC/data-${db.podName(ordinal)}`]),
    );
    assert.deepEqual(ended.status.lastConfiguration?.components, {
      main: { volumeClaimTemplates: [{ name: 'data', storage: '10Gi' }] },
    });
    const claims = await fixture.list(volumeClaims, { [Label.cluster]: db.name });
    assert.deepEqual(
      claims.map(({ status }) => status?.capacity?.storage),
      ['12Gi', '12Gi', '12Gi'],
    );
  });

  scenario('Shrinking, a class that cannot expand and an unknown template are refused', async (fixture) => {
    const db = await fixture.cluster({ components: [withVolume('sandbox-fixed')] });
    assert.match(await (await db.request(expand('9Gi'))).refused(), /\.storage: 9Gi is less than the 10Gi/);
    assert.match(await (await db.request(expand('11Gi'))).refused(), /sandbox-fixed.*allowVolumeExpansion/);
    assert.match(await (await db.request(expand('11Gi', 'logs'))).refused(), /\.name: .*logs/);
    await assertUnwritten(db);
  });
}
