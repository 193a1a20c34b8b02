import assert from 'node:assert/strict';
import type { Spec } from '../../../src/api/container-recreate/wire.js';
import { type Pod, pods } from '../../../src/api/core/objects.js';
import { isPodReady } from '../../../src/domain/core/pod.js';
import { createPod, createRequest, GATED, readyPod } from '../../container-recreate/helpers.js';
import { outcomeOf, remove, type Scenario } from '../scenario.js';

function restart(
  containers: string[],
  strategy?: Spec['strategy'],
  podSpec?: Partial<Pod['spec']>,
): Scenario {
  return {
    drains: strategy?.unreadyGracePeriodSeconds !== undefined,
    async prepare(fixture, story) {
      const [node, { name }] = [fixture.sandbox.simulated[0]!, story];
      const pod = await createPod(fixture, name, { nodeName: node.name, ...podSpec });
      await readyPod(fixture, name);
      return {
        async run() {
          const { metadata } = await createRequest(fixture, name, containers, { strategy });
          assert.equal(await outcomeOf(story, metadata), 'Succeeded');
          await remove(fixture, story, metadata);
        },
        isInService: () => story.of(pods).some(({ latest }) => isPodReady(latest)),
        check() {
          // A stop may be repeated after a crash, which is harmless as long as it is the same instance.
          const stopped = new Map(
            node.stops(pod.metadata.uid).map((call) => [call.containerId, call.container]),
          );
          assert.deepEqual([...stopped.values()].sort(), containers);
        },
      };
    },
  };
}

export const RESTARTS = {
  'restart-one': restart(['app']),
  'restart-ordered': restart(['app', 'side'], { orderedRecreate: true }),
  'restart-drained': restart(['app'], { unreadyGracePeriodSeconds: 1 }, GATED),
};
