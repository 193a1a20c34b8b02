import assert from 'node:assert/strict';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from '../fixture/fixture.js';
import { census, itemsOf, outcomeOf, rolesOf, uidsOf } from './outcome.js';

export function restartScenarios(scenario: Scenario): void {
  scenario(
    'a Restart passes through each phase, and succeeds once every pod is new and ready',
    async (fixture) => {
      const db = await fixture.cluster({ components: [{ replicas: 3 }] });
      const old = await db.podUids();
      const request = await db.restart();
      const { status, pods } = await outcomeOf(request);

      assert.deepEqual(census(pods), ['main-0', 'main-1', 'main-2']);
      assert.deepEqual(
        uidsOf(pods).filter((uid) => old.includes(uid)),
        [],
      );
      assert.deepEqual(request.phases, ['Pending', 'Creating', 'Running', 'Succeed']);
      assert.equal(status.progress, '3/3');
      assert.deepEqual(
        itemsOf(status),
        [0, 1, 2].map((ordinal) => `Pod/${db.podName(ordinal)} Succeed`),
      );
      assert.deepEqual(
        status.conditions?.map(({ type, status: holds, reason }) => `${type} ${holds} ${reason}`),
        [
          'WaitForProgressing True WaitForProgressing',
          'Validated True ValidateOpsRequestPassed',
          'Restarting True RestartStarted',
          'Succeed True OpsRequestProcessedSuccessfully',
        ],
      );
      const { labels, ownerReferences, finalizers } = await eventually('the request to settle', async () => {
        const { metadata } = await request.read();
        return metadata.labels?.['sandglass.dev/works-on'] === '' && metadata;
      });
      assert.deepEqual(labels, {
        'app.kubernetes.io/instance': db.name,
        'operations.kubeblocks.io/ops-type': 'Restart',
        'sandglass.dev/works-on': '',
      });
      assert.deepEqual(ownerReferences, [
        { apiVersion: 'apps.kubeblocks.io/v1', kind: 'Cluster', name: db.name, uid: db.ref.uid },
      ]);
      assert.deepEqual(finalizers, ['opsrequest.kubeblocks.io/finalizer']);
      await db.queueIsFree();
    },
  );

  scenario(
    'of two Restarts made together, each waits for new pods of its own, and for their roles',
    async (fixture) => {
      const db = await fixture.cluster({ components: [{ componentDef: 'replicated' }] });
      const seen = await db.podUids();
      for (const request of [await db.restart(), await db.restart()]) {
        const { pods } = await outcomeOf(request);
        assert.deepEqual(census(pods), ['main-0', 'main-1']);
        assert.ok(rolesOf(pods).every(Boolean), 'a pod had no role');
        seen.push(...uidsOf(pods));
      }
      assert.equal(new Set(seen).size, 6);
    },
  );
}
