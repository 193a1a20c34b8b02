import assert from 'node:assert/strict';
import type { OpsRequest } from '../../../src/api/ops-request/wire.js';
import type { Scenario } from '../../ops-request/fixture/fixture.js';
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
