import assert from 'node:assert/strict';
import type { OpsRequest } from '../../../src/api/ops-request/wire.js';
import type { Scenario } from '../../ops-request/fixture/fixture.js';
import { MISSING_VERSION, OLD_VERSION } from '../../ops-request/legacy/catalog.js';
import { User } from '../user.js';

export function legacyOperations(scenario: Scenario): void {
  scenario('ops creates requests in the legacy dialect, and refuses what that lacks', async (fixture) => {
    const user = new User(fixture);
    const { name } = await fixture.cluster();
    const orders = {
      'scale --replicas 3': {
        type: 'HorizontalScaling',
        horizontalScaling: [{ componentName: 'main', replicas: 3 }],
      },
      'upgrade --to next': { type: 'Upgrade', upgrade: { clusterVersionRef: 'next' } },
      switchover: { type: 'Switchover', switchover: [{ componentName: 'main', instanceName: '*' }] },
      stop: { type: 'Stop' },
    };
    await Promise.all([
      ...Object.entries(orders).map(async ([line, expected]) => {
        const { spec } = await user.json<OpsRequest>(`ops ${line} ${name} --wait=false`);
        assert.deepEqual(spec, { ...spec, clusterRef: name, ...expected });
      }),
      user.isRefused(`ops restart ${name} --force`, /legacy API has no --force/),
    ]);
    assert.equal((await fixture.list(fixture.dialect.requests)).length, 4);
  });
}

export function legacyUndo(scenario: Scenario): void {
  scenario('undo takes back an Upgrade that has failed', async (fixture) => {
    const user = new User(fixture);
    const db = await fixture.cluster();
    const bad = await db.request({ type: 'Upgrade', upgrade: { clusterVersionRef: MISSING_VERSION } });
    await bad.phase('Failed', 40_000);
    const undo = await user.json<OpsRequest>(`undo cluster/${db.name}`);
    assert.deepEqual(undo.spec?.upgrade, { clusterVersionRef: OLD_VERSION });
    assert.deepEqual(
      (await db.pods()).map(({ spec }) => spec.containers[0]?.image),
      ['busybox:1.36', 'busybox:1.36'],
    );
  });
}
