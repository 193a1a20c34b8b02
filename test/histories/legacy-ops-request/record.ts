import type { Spec } from '../../../src/api/ops-request/wire.js';
import { OpsFixture } from '../../ops-request/fixture/fixture.js';
import { startLegacyStandIn } from '../../ops-request/legacy/stand-in/index.js';
import { type Recipe, record } from '../recorder.js';

const backend = await startLegacyStandIn();

function request(spec: Spec): Recipe['play'] {
  return async (_, namespace) => {
    const fixture = await new OpsFixture(backend, namespace).open();
    return (await (await fixture.cluster()).request(spec)).read();
  };
}

const restart = { type: 'Restart', restart: [{ componentName: 'main' }] };

await record(
  'legacy-ops-request',
  {
    restarted: { play: request(restart) },
    'awaiting-ttl': { play: request({ type: 'Stop', ttlSecondsAfterSucceed: 3600 }), openAt: 'Keep the request until its TTL is up' },
  },
  () => Promise.resolve({ sandbox: backend.sandbox, args: ['--kubeblocks', 'legacy'], stop: () => backend.stop() }),
);
