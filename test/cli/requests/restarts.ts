import assert from 'node:assert/strict';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
} from '../../../src/api/container-recreate/wire.js';
import { pods } from '../../../src/api/core/objects.js';
import { isPodReady } from '../../../src/domain/core/pod.js';
import { createPod, GATED, readyPod, restartCounts } from '../../container-recreate/helpers.js';
import type { Fixture } from '../../support/fixture.js';
import type { Scenario } from '../user.js';

/** The nodes that the releases add for their DaemonSets have none. */
export const withAgent = ({ sandbox }: Fixture) => ({ nodeName: sandbox.simulated[0]!.name });

export function restarts(scenario: Scenario): void {
  scenario('restart takes the named container, or else all', async (user, fixture) => {
    await createPod(fixture, 'web', withAgent(fixture));
    await user.runs('restart po/web -c app');
    assert.deepEqual(await restartCounts(fixture, 'web'), { app: 1, side: 0 });
    assert.match((await user.runs('restart web --ordered -o yaml')).stdout, /^ {2}phase: Completed$/m);
    assert.deepEqual(await restartCounts(fixture, 'web'), { app: 2, side: 1 });
  });

  scenario(
    'a restart that misses its deadline exits with 1, and cancel ends a drain',
    async (user, fixture) => {
      await createPod(fixture, 'slow', { ...GATED, ...withAgent(fixture) });
      await readyPod(fixture, 'slow');
      await user.runs('restart pods/slow --drain 10m --wait=false');
      await fixture.until(pods, 'slow', 'to drain', (pod) => !isPodReady(pod));
      assert.match((await user.runs('restart slow --deadline 4s', 1)).stdout, /deadline/i);
      await user.runs('cancel pod/slow');
      await readyPod(fixture, 'slow');
      assert.deepEqual(await restartCounts(fixture, 'slow'), { app: 0, side: 0 });
    },
  );

  scenario('bad input to restart, and --dry-run, write nothing', async (user, fixture) => {
    await createPod(fixture, 'calm');
    await user.isRefused('restart pod/clam', /no Pod "clam".*calm/);
    await user.isRefused('restart calm -c ap', /no container "ap"; there are: app, side/);
    const { spec } = await user.json<ContainerRecreateRequest>('restart calm -c side --dry-run=client');
    assert.deepEqual(spec?.containers, [{ name: 'side' }]);
    const all = await fixture.sandbox.kube.list(containerRecreateRequests, { namespace: fixture.namespace });
    assert.ok(!all.some((each) => each.spec?.podName === 'calm'));
  });
}
