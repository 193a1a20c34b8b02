import assert from 'node:assert/strict';
import { eventually } from '../../support/eventually.js';
import type { Handle, UpgradeFixture } from '../fixture.js';
import { checks, policies, releases } from '../resources.js';
import type { Recipes } from './recipe.js';
import { createWorkload, NEW, OLD, podsRun, refTo, setImage } from './workloads.js';

const BATCHES = [{ canaryReplicas: 1 }, { canaryReplicas: '100%' }];

/** `controls` are its `sandglass.dev/` annotations. */
export function createRelease(
  user: UpgradeFixture,
  workload: Handle,
  plan: object = {},
  controls: Record<string, string> = {},
): Promise<Handle> {
  const annotations = Object.fromEntries(
    Object.entries(controls).map(([key, value]) => [`sandglass.dev/${key}`, value]),
  );
  const spec = { workloadRef: refTo(workload), releasePlan: { batches: BATCHES, ...plan } };
  return user.submit(releases, 'web', spec, { annotations });
}

/** Holds the workload, and then gives it the image. */
export async function startRelease(
  user: UpgradeFixture,
  workload: Handle,
  plan?: object,
  controls?: Record<string, string>,
  image = NEW,
): Promise<Handle> {
  const release = await createRelease(user, workload, plan, controls);
  await release.reaches('WaitingForNewRevision');
  await setImage(workload, image);
  return release;
}

export const RELEASES: Recipes = {
  soaking: {
    title: 'a release that is soaking is promoted when its soak is over',
    async start(user) {
      const workload = await createWorkload(user);
      const { strategy } = (await workload.read()).spec!;
      const release = await startRelease(user, workload, {}, { soak: '1h' });
      return {
        runs: [{ of: release, state: 'Soaking', waits: /^Batch 1\/2: soak for/, outcome: 'Succeeded' }],
        async finish() {
          await release.annotate({ 'sandglass.dev/soak': '1s' });
          await release.reaches('Promoted');
          await podsRun(user, NEW);
          assert.deepEqual((await workload.read()).spec!.strategy, strategy);
        },
      };
    },
  },

  approved: {
    title: 'a release that waits for approval obeys promote',
    async start(user) {
      const release = await startRelease(user, await createWorkload(user), {
        rollingStyle: 'Canary',
        batchPartition: 0,
      });
      return {
        runs: [
          { of: release, state: 'WaitingForApproval', waits: /wait for approval/, outcome: 'Succeeded' },
        ],
        async finish() {
          await user.sandglass('promote', 'release/web', '--full');
          await release.reaches('Promoted');
          await podsRun(user, NEW);
        },
      };
    },
  },

  aborted: {
    title: 'a blue-green release obeys abort',
    async start(user) {
      const release = await startRelease(user, await createWorkload(user), {
        rollingStyle: 'BlueGreen',
        batchPartition: 0,
      });
      return {
        runs: [{ of: release, state: 'WaitingForApproval', waits: /wait for approval/, outcome: 'Aborted' }],
        async finish() {
          await user.sandglass('abort', 'release/web');
          await release.reaches('Aborted');
          await podsRun(user, OLD);
          await release.delete();
        },
      };
    },
  },

  rejected: {
    title: 'a revision that a policy has rejected obeys retry',
    async start(user) {
      const workload = await createWorkload(user);
      const check = await user.submit(checks, 'errors', { query: '2', max: 1, failureLimit: 0 });
      await check.reaches('Accepted');
      const policy = await user.submit(policies, 'web', {
        workloadRef: refTo(workload),
        batches: [1, '100%'],
        checks: ['errors'],
      });
      await policy.reaches('UpToDate');
      await setImage(workload, NEW);
      await policy.reaches('Rejected');
      const release = await user.discover(releases);
      return {
        runs: [
          { of: policy, state: 'Rejected', waits: /is rejected/, outcome: 'Deleted' },
          { of: release, state: 'Aborted', waits: /^Aborted: wait for a retry/, outcome: 'Succeeded' },
        ],
        async finish() {
          await check.patch({ spec: { max: 3 } });
          await user.sandglass('retry', 'policy/web');
          await release.reaches('Promoted');
          await podsRun(user, NEW);
          await policy.reaches('UpToDate');
          await eventually('the release to close', async () => (await release.workflow.describe()).closeTime);
          await policy.delete();
        },
      };
    },
  },

  'invalid-check': {
    title: 'a MetricCheck that is invalid is accepted once corrected',
    async start(user) {
      const check = await user.submit(checks, 'errors', { query: 'vector(1)[5m:]', max: 1 });
      return {
        runs: [{ of: check, state: 'InvalidCheck', waits: /gives a matrix/, outcome: 'Succeeded' }],
        async finish() {
          await check.patch({ spec: { query: '0' } });
          await check.reaches('Accepted');
        },
      };
    },
  },
};
