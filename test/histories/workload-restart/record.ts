import type { Spec } from '../../../src/api/workload-restart/wire.js';
import { deployment } from '../../batch-release/fixture/drivers.js';
import { TestWorkload } from '../../batch-release/fixture/workload.js';
import { Fixture } from '../../support/fixture.js';
import { TestRestart } from '../../workload-restart/fixture.js';
import { doom, podsOf } from '../../workload-restart/fleet.js';
import { type Recipe, record } from '../recorder.js';

const restart =
  (spec: Partial<Spec>, isDoomed = false): Recipe['play'] =>
  async (sandbox, namespace) => {
    const fixture = await new Fixture(sandbox, namespace).open();
    const workload = await TestWorkload.create(fixture, deployment, { name: 'web', replicas: 2 });
    if (isDoomed) await doom(workload, podsOf(workload)[0]!);
    return (await TestRestart.create(workload, spec)).created;
  };

await record('workload-restart', {
  expired: { play: restart({ ttlSecondsAfterFinished: 1 }) },
  paused: { play: restart({ paused: true }), openAt: 'Set spec.paused to false to go on' },
  failed: {
    play: restart({ podDeadlineSeconds: 2, ttlSecondsAfterFinished: 3600 }, true),
    openAt: 'Keep the restart until its TTL is up',
  },
});
