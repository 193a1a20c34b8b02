import assert from 'node:assert/strict';
import { type BatchRelease, Control } from '../../../src/api/batch-release/wire.js';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from '../../support/fixture.js';
import { deployment, statefulSet } from '../fixture/drivers.js';
import { ownedByRollout } from '../fixture/rollout.js';
import { messageOf, pending, releaseWith } from './helpers.js';

function soakEndOf(release: BatchRelease): number {
  return Date.parse(/ready until (\S+)$/.exec(messageOf(release))?.[1] ?? '');
}

export function pauses(scenario: Scenario): void {
  scenario(
    'a soak outlasts approval, restarts when readiness is lost, and can be edited',
    async (fixture) => {
      const workload = await pending(fixture, statefulSet);
      const release = await releaseWith(workload, { [Control.soak]: '1 hour' });
      await release.reason('Soaking');
      // Ends are shown in whole seconds, so a restart within the same one would not show.
      const end = soakEndOf(await release.reason('Soaking'));
      await eventually('the next second', () => Date.now() > end - 3_600_000 + 1000);

      await release.allow(1);
      assert.equal(soakEndOf(await release.reason('Soaking')), end);

      const pod = await workload.someOn('v2');
      await workload.setReady(pod, false);
      await release.batch(0, 'Verifying');
      await workload.setReady(pod, true);
      assert.ok(soakEndOf(await release.reason('Soaking')) > end);
      await workload.settles({ v1: 2, v2: 1 });

      await release.annotate({ [Control.soak]: '1s, 90M, 0' });
      await release.batch(1);
      await release.reason('Soaking');
      await release.annotate({ [Control.soak]: null });
      await release.reason('WaitingForApproval');
    },
  );

  scenario(
    'paused starts no batch, neither the first nor a later one, until it is removed',
    async (fixture) => {
      const workload = await pending(fixture, deployment);
      const release = await releaseWith(workload, { [Control.paused]: 'True' });
      assert.equal((await release.reason('Paused')).status?.phase, 'Preparing');
      await workload.settles({ v1: 3 });
      await release.annotate({ [Control.paused]: 'false' });
      await release.batch(0);

      await release.annotate({ [Control.paused]: 'yes' });
      await release.allow(2);
      assert.equal((await release.reason('Paused')).status?.canaryStatus?.currentBatch, 0);
      await workload.settles({ v1: 2, v2: 1 });
      await release.annotate({ [Control.paused]: null });
      await release.batch(2);
    },
  );

  scenario('a managed release ignores every control, valid or not', async (fixture) => {
    const workload = await pending(fixture, deployment);
    const annotations = {
      [Control.paused]: 'true',
      [Control.abort]: 'true',
      [Control.soak]: '1h',
      [Control.batchDeadline]: 'soon',
    };
    const release = await releaseWith(workload, annotations, {
      metadata: ownedByRollout(),
      batchPartition: 1,
    });
    await release.batch(1);
    await workload.settles({ v1: 1, v2: 2 });
  });
}
