import assert from 'node:assert/strict';
import { Control } from '../../../src/api/batch-release/wire.js';
import { deployments, replicaSets } from '../../../src/api/core/apps.js';
import { addAutoscaler, canariesOf, rolling } from '../../batch-release/fixture/deployments.js';
import { daemonSet, deployment, statefulSet } from '../../batch-release/fixture/drivers.js';
import { TestRelease } from '../../batch-release/fixture/release.js';
import { type Driver, TestWorkload } from '../../batch-release/fixture/workload.js';
import { advancedDaemonSet, advancedStatefulSet, cloneSet } from '../../batch-release/kruise/drivers.js';
import { eventually } from '../../support/eventually.js';
import { outcomeOf, remove, type Scenario } from '../scenario.js';

/** What two replicas must keep to, over every pod event. */
interface Limits {
  mostLive: number;
  fewestReady: number;
}

const IN_PLACE: Limits = { mostLive: 2, fewestReady: 1 };
const surging: Driver = { ...deployment, spec: { strategy: rolling(1, 0) } };

function release(driver: Driver, rollingStyle: string, limits: Limits, isAborted = false): Scenario {
  return {
    async prepare(fixture, story) {
      const workload = await TestWorkload.create(fixture, driver, {
        name: story.name,
        replicas: 2,
      });
      if (rollingStyle === 'BlueGreen') await addAutoscaler(workload);
      await workload.holdAndChange('v2');
      const pods = workload.record();
      return {
        async run() {
          const batchPartition = isAborted ? 0 : undefined;
          const request = await TestRelease.create(workload, {
            rollingStyle,
            batches: [1, 2],
            batchPartition,
          });
          if (isAborted) {
            await request.reason('WaitingForApproval');
            await eventually('the abort to be written', () =>
              request.annotate({ [Control.abort]: 'true' }).then(() => true),
            );
            await request.reason('Aborted');
            await eventually('the template to be put back', () => workload.change('v1'));
            await request.phase('Completed');
          } else {
            assert.equal(await outcomeOf(story, request.ref), 'Succeeded');
          }
          await workload.settles({ [isAborted ? 'v1' : 'v2']: 2 });
          await remove(fixture, story, request.ref);
        },
        async check() {
          assert.ok(pods.mostLive <= limits.mostLive, `it had ${pods.mostLive} pods`);
          assert.ok(pods.fewestReady >= limits.fewestReady, `only ${pods.fewestReady} pods were ready`);
          if (isAborted) {
            assert.equal(pods.most('v2'), 1);
            return;
          }
          const made = driver.resource !== deployments ? [0, 0] : rollingStyle === 'Canary' ? [2, 3] : [1, 2];
          assert.deepEqual([story.of(deployments).length, story.of(replicaSets).length], made);
          assert.equal(pods.fewestReady, limits.fewestReady);
          assert.deepEqual([pods.removed('v1'), pods.removed('v2')], [2, rollingStyle === 'Canary' ? 2 : 0]);
          assert.deepEqual(
            [await workload.marks(), await workload.isHeld(), await canariesOf(workload)],
            [[], false, []],
          );
        },
      };
    },
  };
}

export const RELEASES = {
  'release-deployment': release(surging, 'Partition', { mostLive: 3, fewestReady: 2 }),
  'release-aborted': release(surging, 'Partition', { mostLive: 3, fewestReady: 2 }, true),
  // After promotion the built-in controller counts replicas, not pods, so its surge can overlap with a pod that goes.
  'release-canary': release(surging, 'Canary', { mostLive: 6, fewestReady: 2 }),
  'release-blue-green': release(surging, 'BlueGreen', { mostLive: 4, fewestReady: 2 }),
  'release-stateful-set': release(statefulSet, 'Partition', IN_PLACE),
  'release-daemon-set': release(daemonSet, 'Partition', IN_PLACE),
  'release-clone-set': release(cloneSet, 'Partition', IN_PLACE),
  'release-clone-set-blue-green': release(cloneSet, 'BlueGreen', { mostLive: 4, fewestReady: 2 }),
  'release-advanced-stateful-set': release(advancedStatefulSet, 'Partition', IN_PLACE),
  'release-advanced-daemon-set': release(advancedDaemonSet, 'Partition', IN_PLACE),
};
