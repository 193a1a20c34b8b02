import assert from 'node:assert/strict';
import { containerRecreateRequests } from '../../../src/api/container-recreate/wire.js';
import { deployment } from '../../batch-release/fixture/drivers.js';
import { templateOf } from '../../batch-release/fixture/template.js';
import { TestWorkload } from '../../batch-release/fixture/workload.js';
import { eventually } from '../../support/eventually.js';
import { TestRestart } from '../../workload-restart/fixture.js';
import { doom, podsOf } from '../../workload-restart/fleet.js';
import { outcomeOf, persistently, remove, type Scenario } from '../scenario.js';

/** Two pods, one at a time. Where it `fails`, the first does not come back. */
function workloadRestart(fails: boolean): Scenario {
  return {
    async prepare(fixture, story) {
      const [node, { name }] = [fixture.sandbox.simulated[0]!, story];
      const template = templateOf(name, 'v1', { nodeName: node.name });
      const workload = await TestWorkload.create(fixture, deployment, {
        name,
        replicas: 2,
        spec: { template },
      });
      const [pods, seen] = [podsOf(workload), workload.record()];
      if (fails) await doom(workload, pods[0]!);
      return {
        async run() {
          const restart = await TestRestart.create(workload, {}, name);
          if (fails) {
            await eventually('a stop', () => node.stops(pods[0]!.metadata.uid).length > 0, 120_000);
            await persistently(() => restart.patch({ podDeadlineSeconds: 1 }));
            await restart.until(
              'to withdraw',
              ({ status }) => status?.phase === 'Failed' && !status.restarting,
            );
          }
          assert.equal(await outcomeOf(story, restart.created.metadata), fails ? 'Failed' : 'Succeeded');
          await remove(fixture, story, restart.created.metadata);
          await eventually(
            'its requests to go',
            () => story.of(containerRecreateRequests).every(({ isGone }) => isGone),
            120_000,
          );
        },
        check() {
          const stopped = pods.map(
            ({ metadata }) => new Set(node.stops(metadata.uid).map((call) => call.containerId)).size,
          );
          assert.deepEqual([stopped, seen.fewestReady], [fails ? [1, 0] : [1, 1], 1]);
        },
      };
    },
  };
}

export const WORKLOAD_RESTARTS = {
  'workload-restart': workloadRestart(false),
  'workload-restart-failed': workloadRestart(true),
};
