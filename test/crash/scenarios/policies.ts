import assert from 'node:assert/strict';
import { batchReleases } from '../../../src/api/batch-release/wire.js';
import { metricChecks } from '../../../src/api/metric-check/wire.js';
import { deployment, statefulSet } from '../../batch-release/fixture/drivers.js';
import { type Driver, TestWorkload } from '../../batch-release/fixture/workload.js';
import { createCheck, TestPolicy } from '../../release-policy/fixture.js';
import { persistently, reaches, remove, type Scenario } from '../scenario.js';

/** One version under a policy, which a check passes or rejects. */
function policy(driver: Driver, isRejected: boolean): Scenario {
  return {
    async prepare(fixture, story) {
      const workload = await TestWorkload.create(fixture, driver, { name: story.name, replicas: 2 });
      const pods = workload.record();
      return {
        async run() {
          const spec = { query: '1', max: isRejected ? 0 : 1, failureLimit: 0, intervalSeconds: 3600 };
          const checks = [await createCheck(fixture, spec, story.name)];
          await reaches(story, await persistently(() => fixture.get(metricChecks, story.name)), 'Accepted');
          const made = await persistently(() =>
            TestPolicy.create(workload, { batches: [1], approveAfter: [], checks }),
          );
          await persistently(() => made.reason('UpToDate'));
          await persistently(() => workload.change('v2'));
          if (isRejected) {
            await persistently(() => made.reason('Rejected'));
            await persistently(() => workload.change('v1'));
          }
          await persistently(() => made.rests(isRejected ? 'Rejected' : 'Promoted'));
          await workload.settles({ [isRejected ? 'v1' : 'v2']: 2 });
          await remove(fixture, story, made.ref);
        },
        check() {
          assert.equal(story.of(batchReleases).length, 1);
          assert.ok(pods.fewestReady >= 1, `only ${pods.fewestReady} pods were ready`);
          if (isRejected) assert.equal(pods.most('v2'), 1);
        },
      };
    },
  };
}

export const POLICIES = {
  'policy-promoted': policy(deployment, false),
  'policy-rejected': policy(statefulSet, true),
};
