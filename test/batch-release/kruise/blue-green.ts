import assert from 'node:assert/strict';
import { HPA_SUFFIX } from '../../../src/api/batch-release/wire.js';
import { autoscalers, type CloneSet } from '../../../src/api/core/apps.js';
import type { Scenario } from '../../support/fixture.js';
import { TestRelease } from '../fixture/release.js';
import { TestWorkload } from '../fixture/workload.js';
import { cloneSet } from './drivers.js';

const SPEC = { minReadySeconds: 1, updateStrategy: { maxSurge: '10%', maxUnavailable: 3 } };

/** Returns a function that reads the name of its target. */
async function autoscale({ fixture, name, ref }: TestWorkload): Promise<() => Promise<string>> {
  const spec = { scaleTargetRef: ref, minReplicas: 1, maxReplicas: 20 };
  await fixture.kube.create(autoscalers, { metadata: { namespace: fixture.namespace, name }, spec });
  return async () => (await fixture.get(autoscalers, name)).spec.scaleTargetRef.name;
}

async function assertOwnSettings(workload: TestWorkload<CloneSet>): Promise<void> {
  const { minReadySeconds, updateStrategy: { maxSurge, maxUnavailable } = {} } = (await workload.read()).spec;
  assert.deepEqual({ minReadySeconds, updateStrategy: { maxSurge, maxUnavailable } }, SPEC);
  assert.doesNotMatch(JSON.stringify((await workload.read()).spec), /podsToDelete/);
  assert.deepEqual(await workload.marks(), []);
}

export function blueGreenScenarios(scenario: Scenario): void {
  scenario(
    'BlueGreen CloneSet: 2, 5 and 10 pods run beside all the old, and promotion restores all',
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, cloneSet, { spec: SPEC });
      const target = await autoscale(workload);
      const recording = workload.record();
      const release = await TestRelease.create(workload, { rollingStyle: 'BlueGreen' });
      for (const [index, updated] of [2, 5, 10].entries()) {
        await release.allow(index);
        await release.batch(index);
        await workload.settles({ v1: 10, v2: updated });
        assert.equal(recording.most('v2'), updated);
        assert.equal(await target(), workload.name + HPA_SUFFIX);
      }
      assert.equal(recording.removed('v1'), 0);

      await release.promote();
      await release.completed();
      await workload.settles({ v2: 10 });
      assert.equal(recording.removed('v2'), 0);
      assert.equal(await target(), workload.name);
      assert.equal(await workload.isHeld(), false);
      await assertOwnSettings(workload);
    },
  );

  scenario(
    'BlueGreen CloneSet: deleting a part-done release restores the HPA and promotes nothing',
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, cloneSet, { replicas: 4, spec: SPEC });
      const target = await autoscale(workload);
      const release = await TestRelease.create(workload, { rollingStyle: 'BlueGreen', batches: [2, 4] });
      await release.batch(0);
      await release.delete();
      assert.equal(await target(), workload.name);
      assert.equal(await workload.isHeld(), true);
      await assertOwnSettings(workload);
      await workload.settles({ v1: 4 });
    },
  );

  scenario(
    'BlueGreen CloneSet: the stable template ends the release, and no old pod goes',
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, cloneSet, { replicas: 4, spec: SPEC });
      const recording = workload.record();
      const release = await TestRelease.create(workload, {
        rollingStyle: 'BlueGreen',
        batches: [2, 3],
        batchPartition: 1,
      });
      await release.batch(1);
      await workload.change('v1');
      await release.completed('RolledBack');
      await workload.settles({ v1: 4 });
      assert.equal(recording.removed('v1'), 0);
      await assertOwnSettings(workload);
    },
  );
}
