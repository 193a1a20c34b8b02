import { containerRecreateRequests, type Spec } from '../../../src/api/container-recreate/wire.js';
import { createPod, createRequest, GATED } from '../../container-recreate/helpers.js';
import { Fixture } from '../../support/fixture.js';
import { type Recipe, record } from '../recorder.js';

function restart(container: string, spec: Partial<Spec> = {}, ahead?: Partial<Spec>): Recipe['play'] {
  return async (sandbox, namespace) => {
    const fixture = await new Fixture(sandbox, namespace).open();
    await createPod(fixture, 'web', GATED);
    if (ahead) {
      await createRequest(fixture, 'ahead', ['side'], { podName: 'web', ...ahead });
      await fixture.until(containerRecreateRequests, 'ahead', 'to start', ({ status }) => status !== undefined);
    }
    return createRequest(fixture, 'web', [container], spec);
  };
}

const drained = { strategy: { unreadyGracePeriodSeconds: 4 } };

await record('container-recreate', {
  plain: { play: restart('app') },
  drained: { play: restart('app', { ...drained, activeDeadlineSeconds: 300 }) },
  refused: { play: restart('absent') },
  'failed-step': { play: restart('absent') },
  queued: { play: restart('app', {}, drained) },
  'awaiting-ttl': {
    play: restart('app', { ttlSecondsAfterFinished: 1800 }),
    openAt: 'Keep the request until its TTL is up',
  },
});
