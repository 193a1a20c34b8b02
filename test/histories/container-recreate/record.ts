import { containerRecreateRequests, type Spec } from '../../../src/resources/container-recreate/wire.js';
import { GATED, Workbench } from '../../container-recreate/workbench.js';
import { type Recipe, record } from '../recorder.js';

function restart(container: string, spec: Partial<Spec> = {}, ahead?: Partial<Spec>): Recipe['play'] {
  return async (sandbox, namespace) => {
    const bench = await Workbench.open(sandbox, namespace);
    await bench.createPod('web', GATED);
    if (ahead) {
      await bench.createRequest('ahead', ['side'], { podName: 'web', ...ahead });
      await bench.until(containerRecreateRequests, 'ahead', 'to start', ({ status }) => status !== undefined);
    }
    return bench.createRequest('web', [container], spec);
  };
}

const drained = { strategy: { unreadyGracePeriodSeconds: 4 } };

await record('container-recreate', {
  plain: { play: restart('app') },
  drained: { play: restart('app', { ...drained, activeDeadlineSeconds: 300 }) },
  refused: { play: restart('absent') },
  queued: { play: restart('app', {}, drained) },
  'awaiting-ttl': {
    play: restart('app', { ttlSecondsAfterFinished: 1800 }),
    openAt: 'Keep the request until its TTL is up',
  },
});
