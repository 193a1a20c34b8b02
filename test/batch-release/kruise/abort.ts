import assert from 'node:assert/strict';
import { Control, type Style } from '../../../src/api/batch-release/wire.js';
import type { Scenario } from '../../support/fixture.js';
import { conditionOf, TestRelease } from '../fixture/release.js';
import { broken } from '../fixture/template.js';
import { TestWorkload } from '../fixture/workload.js';
import {
  advancedDaemonSet,
  advancedStatefulSet,
  cloneSet,
  type KruiseDriver,
  MAX_UNAVAILABLE,
  orderedReadyStatefulSet,
  unorderedStatefulSet,
} from './drivers.js';
import { deletePod } from './manager.js';

const REPLICAS = 4;
const CASES: [KruiseDriver, Style][] = [
  [cloneSet, 'Partition'],
  [cloneSet, 'BlueGreen'],
  [advancedStatefulSet, 'Partition'],
  [unorderedStatefulSet, 'Partition'],
  [advancedDaemonSet, 'Partition'],
];

function aborted(release: TestRelease): Promise<unknown> {
  return release.until('to rest as Stalled and Aborted', (latest) => {
    const stalled = conditionOf(latest, 'Stalled');
    return (
      stalled?.status === 'True' && stalled.reason === 'Aborted' && conditionOf(latest)?.reason === 'Aborted'
    );
  });
}

export function abortScenarios(scenario: Scenario): void {
  for (const [driver, rollingStyle] of CASES) {
    const pods = (version: string, count: number) => ({
      v1: rollingStyle === 'BlueGreen' ? REPLICAS : REPLICAS - count,
      [version]: count,
    });

    for (const [batchPartition, moment] of ['mid-release', 'at 100%'].entries()) {
      scenario(
        `abort ${moment}, ${driver.title}, ${rollingStyle}: every pod returns and stays, until a retry`,
        async (fixture) => {
          const workload = await TestWorkload.pending(fixture, driver, { replicas: REPLICAS });
          const release = await TestRelease.create(workload, {
            rollingStyle,
            batches: [2, '100%'],
            batchPartition,
          });
          await release.batch(batchPartition);
          await workload.settles(pods('v2', batchPartition === 0 ? 2 : REPLICAS));

          const returning = workload.record();
          await release.annotate({ [Control.abort]: 'true' });
          await aborted(release);
          await workload.settles({ v1: REPLICAS });
          const floor = rollingStyle === 'BlueGreen' ? REPLICAS : REPLICAS - MAX_UNAVAILABLE;
          assert.ok(returning.fewestReady >= floor, `only ${returning.fewestReady} were ready`);
          assert.equal(await workload.isHeld(), true);

          const resting = workload.record();
          await workload.change('v2');
          await workload.settles({ v1: REPLICAS });
          // Once the release has seen this edit, it has seen the template too.
          await release.editPlan({ batchPartition: 0, failureThreshold: 0 });
          await aborted(release);
          await workload.settles({ v1: REPLICAS });
          assert.equal(resting.most('v2'), 0);
          assert.equal(returning.removed('v1'), 0);
          await deletePod(workload, 'v1');
          await workload.settles({ v1: REPLICAS });

          await release.annotate({ [Control.abort]: null, [Control.retry]: '1' });
          await workload.settles(pods('v2', 2));
          await release.until(
            'to wait at batch 0 again',
            (latest) => conditionOf(latest)?.reason === 'WaitingForApproval',
          );
        },
      );
    }
  }

  const withOrdered: typeof CASES = [...CASES, [orderedReadyStatefulSet, 'Partition']];
  for (const [driver, rollingStyle] of withOrdered) {
    scenario(
      `abort, ${driver.title}, ${rollingStyle}: a pod that never got ready is replaced, and a retry tries it again`,
      async (fixture) => {
        const workload = await TestWorkload.create(fixture, driver, { replicas: 2 });
        await workload.holdAndChange(broken('v2'));
        const release = await TestRelease.create(workload, { rollingStyle, batches: [1, 2] });
        const firstBatch = { v1: rollingStyle === 'BlueGreen' ? 2 : 1, [broken('v2')]: 1 };
        await workload.has(firstBatch);

        await release.annotate({ [Control.abort]: 'true' });
        await aborted(release);
        await workload.settles({ v1: 2 });
        await release.annotate({ [Control.abort]: null, [Control.retry]: '1' });
        await workload.has(firstBatch);
      },
    );
  }

  scenario(
    'abort, CloneSet with maxUnavailable 0: no pod goes before its successor is ready',
    async (fixture) => {
      const spec = { updateStrategy: { maxSurge: 1, maxUnavailable: 0 } };
      const workload = await TestWorkload.pending(fixture, cloneSet, { replicas: REPLICAS, spec });
      const release = await TestRelease.create(workload, { batches: [2, '100%'] });
      await release.batch(0);
      await workload.settles({ v1: 2, v2: 2 });

      const recording = workload.record();
      await release.annotate({ [Control.abort]: 'true' });
      await aborted(release);
      await workload.settles({ v1: REPLICAS });
      assert.equal(recording.fewestReady, REPLICAS);
      assert.equal(recording.mostLive, REPLICAS + 1);
      assert.equal(recording.removed('v1'), 0);
      assert.doesNotMatch(JSON.stringify((await workload.read()).spec), /podsToDelete/);
    },
  );
}
