import assert from 'node:assert/strict';
import type { CloneSet, StatefulSet } from '../../../src/api/core/apps.js';
import { refOf } from '../../../src/api/core/meta.js';
import { pods } from '../../../src/api/core/objects.js';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from '../../support/fixture.js';
import { broken } from '../fixture/template.js';
import { TestWorkload } from '../fixture/workload.js';
import {
  advancedDaemonSet,
  advancedStatefulSet,
  cloneSet,
  type KruiseDriver,
  unorderedStatefulSet,
} from './drivers.js';

/** Deletes one pod of that version, and waits until the watch shows that it has gone. */
export async function deletePod(workload: TestWorkload, version: string): Promise<void> {
  const victim = refOf(workload.pods(version)[0]!);
  await workload.fixture.kube.delete(pods, victim);
  await eventually(`${victim.name} to go`, () =>
    workload.pods().every(({ metadata }) => metadata.uid !== victim.uid),
  );
}

/** What releases rely on in Kruise, with no release involved. These hold the stand-in to the real manager. */
export function managerScenarios(scenario: Scenario): void {
  const returning: [KruiseDriver, string][] = [
    [cloneSet, 'v1'],
    [advancedStatefulSet, 'v1'],
    [unorderedStatefulSet, 'v1'],
    [advancedDaemonSet, 'v2'],
  ];
  for (const [driver, version] of returning) {
    scenario(
      `Kruise alone, ${driver.title}: a hold reverts no pod, and a deleted one returns on ${version}`,
      async (fixture) => {
        const workload = await TestWorkload.pending(fixture, driver, { replicas: 3 });
        const updateStrategy = driver === cloneSet ? { partition: 2 } : { rollingUpdate: { partition: 2 } };
        await workload.patch({ spec: { updateStrategy } });
        await workload.settles({ v1: 2, v2: 1 });
        await workload.holdAndChange('v2');
        await workload.settles({ v1: 2, v2: 1 });
        await deletePod(workload, 'v2');
        await workload.settles(version === 'v1' ? { v1: 3 } : { v1: 2, v2: 1 });
      },
    );
  }

  for (const [driver, moves] of [
    [cloneSet, true],
    [advancedStatefulSet, false],
  ] as const) {
    scenario(
      `Kruise alone, ${driver.title}: a revision that is not ready ${moves ? 'becomes' : 'does not become'} current`,
      async (fixture) => {
        const workload = await TestWorkload.create<CloneSet | StatefulSet>(fixture, driver, { replicas: 2 });
        // One at a time, since a moment with no pod at all would make any revision current.
        const holdBack = (partition: number) => {
          const updateStrategy: object = moves ? { partition } : { rollingUpdate: { partition } };
          return workload.patch({ spec: { updateStrategy } });
        };
        await holdBack(1);
        await workload.change(broken('v2'));
        await eventually('one pod to be updated', () => workload.pods(broken('v2')).length === 1);
        const { metadata } = await holdBack(0);
        const status = await eventually('both pods to be updated', async () => {
          const { status } = await workload.read();
          return (
            status?.observedGeneration === metadata.generation && status?.updatedReplicas === 2 && status
          );
        });
        assert.equal(status.currentRevision === status.updateRevision, moves);
      },
    );
  }

  scenario(
    'Kruise alone, CloneSet: it surges only for pods left to update, or for those named for deletion',
    async (fixture) => {
      const spec = { minReadySeconds: 2 ** 31 - 2, updateStrategy: { maxSurge: 2, maxUnavailable: 0 } };
      const workload = await TestWorkload.create(fixture, cloneSet, { replicas: 4, spec });
      await workload.change('v2');
      await workload.settles({ v1: 4, v2: 2 });
      const { metadata } = await workload.patch({ spec: { updateStrategy: { maxSurge: 4 } } });
      const status = await eventually('the surge to be seen', async () => {
        const { status } = await workload.read();
        return status?.observedGeneration === metadata.generation && status;
      });
      assert.equal(status.replicas, 6);
      assert.equal((await fixture.list(pods, { app: workload.name })).length, 6);

      const podsToDelete = workload.pods('v1').map((pod) => pod.metadata.name);
      await workload.patch({ spec: { scaleStrategy: { podsToDelete } } });
      await workload.settles({ v1: 4, v2: 4 });
    },
  );
}
