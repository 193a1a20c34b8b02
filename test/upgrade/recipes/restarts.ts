import assert from 'node:assert/strict';
import type { Handle, UpgradeFixture } from '../fixture.js';
import { pods, recreates, restarts } from '../resources.js';
import type { Recipes } from './recipe.js';
import { createWorkload, podSpec, refTo } from './workloads.js';

/** Long enough to stop the operator in, on a busy machine. */
const TIMED_SECONDS = 45;

export async function createPod(user: UpgradeFixture): Promise<Handle> {
  const pod = await user.submit(pods, 'web', {
    ...podSpec(),
    readinessGates: [{ conditionType: 'KruisePodReady' }],
  });
  await pod.reaches('Ready=True');
  return pod;
}

export function recreate(user: UpgradeFixture, name: string, spec?: object): Promise<Handle> {
  return user.submit(recreates, name, { podName: 'web', containers: [{ name: 'app' }], ...spec });
}

async function restartCounts(user: UpgradeFixture): Promise<unknown[]> {
  const statuses = (await user.list(pods)).flatMap(
    ({ status }) => status?.containerStatuses as { restartCount: number }[],
  );
  return statuses.map(({ restartCount }) => restartCount);
}

export const RESTARTS: Recipes = {
  draining: {
    title: 'a pod that is draining is restarted and put back in service, and the queued request follows',
    isTimed: true,
    async start(user) {
      const pod = await createPod(user);
      const first = await recreate(user, 'first', { strategy: { unreadyGracePeriodSeconds: TIMED_SECONDS } });
      await pod.reaches('KruisePodReady=False');
      const second = await recreate(user, 'second');
      return {
        runs: [
          { of: first, state: 'Recreating', waits: /^Let traffic drain/, outcome: 'Succeeded' },
          { of: second, state: 'Pending', waits: /^Wait for request first/, outcome: 'Succeeded' },
        ],
        async finish() {
          await second.reaches('Completed');
          await pod.reaches('Ready=True');
          // The second request was for the same instance of the container.
          assert.deepEqual(await restartCounts(user), [1]);
        },
      };
    },
  },

  expiring: {
    title: 'a ContainerRecreateRequest that awaits its TTL is deleted',
    isTimed: true,
    async start(user) {
      await createPod(user);
      const request = await recreate(user, 'web', { ttlSecondsAfterFinished: TIMED_SECONDS });
      return {
        runs: [{ of: request, state: 'Completed', waits: /until its TTL is up/, outcome: 'Succeeded' }],
        finish: () => request.gone(),
      };
    },
  },

  paused: {
    title: 'a WorkloadRestart that is paused obeys resume',
    async start(user) {
      const restart = await user.submit(restarts, 'web', {
        workloadRef: refTo(await createWorkload(user)),
        paused: true,
      });
      return {
        runs: [{ of: restart, state: 'Paused', waits: /spec.paused/, outcome: 'Succeeded' }],
        async finish() {
          await user.sandglass('resume', 'restart/web');
          await restart.reaches('Succeeded');
          assert.deepEqual(await restartCounts(user), [1, 1]);
        },
      };
    },
  },
};
