import assert from 'node:assert/strict';
import type { Style } from '../../../src/api/batch-release/wire.js';
import type { Deployment } from '../../../src/api/core/apps.js';
import { pods } from '../../../src/api/core/objects.js';
import type { Fixture, Scenario } from '../../support/fixture.js';
import { deployment } from '../fixture/drivers.js';
import { TestRelease } from '../fixture/release.js';
import { TestWorkload } from '../fixture/workload.js';

const strategy = { type: 'Recreate' };
const OLD_PODS_IN_FIRST_BATCH = { Partition: 3, BlueGreen: 4, Canary: 4 };

/** Four pods of a Deployment whose own strategy is `Recreate`, and one on v2. */
async function midRelease(fixture: Fixture, rollingStyle: Style) {
  const workload = await TestWorkload.pending(fixture, deployment, { replicas: 4, spec: { strategy } });
  const release = await TestRelease.create(workload, { rollingStyle });
  await release.batch(0);
  await workload.settles({ v1: OLD_PODS_IN_FIRST_BATCH[rollingStyle], v2: 1 });
  return { workload, release };
}

/** As on a real node, they outlast the last change of their ReplicaSet. */
async function stopSlowly(workload: TestWorkload<Deployment>, version: string) {
  const annotations = { 'sandbox.sandglass.dev/stop-after': '3000' };
  for (const { metadata } of workload.pods(version))
    await workload.fixture.patch(pods, metadata.name, { metadata: { annotations } });
}

async function assertHandedBack(workload: TestWorkload<Deployment>, version: string) {
  await workload.settles({ [version]: 4 });
  assert.deepEqual((await workload.read()).spec.strategy, strategy);
  assert.deepEqual(await workload.marks(), []);
}

export function ownRecreate(scenario: Scenario): void {
  for (const rollingStyle of ['Partition', 'BlueGreen', 'Canary'] as const) {
    scenario(
      `A Deployment's own Recreate is kept, and ${rollingStyle} promotes all its pods`,
      async (fixture) => {
        const { workload, release } = await midRelease(fixture, rollingStyle);
        await stopSlowly(workload, 'v1');
        await release.promote();
        await release.completed();
        await assertHandedBack(workload, 'v2');
      },
    );
  }

  scenario('A Deployment with its own Recreate gets all its pods back with its template', async (fixture) => {
    const { workload, release } = await midRelease(fixture, 'Partition');
    await stopSlowly(workload, 'v2');
    const recording = workload.record();
    await workload.change('v1');
    await release.completed('RolledBack');
    await assertHandedBack(workload, 'v1');
    assert.equal(recording.removed('v1'), 0);
  });
}
