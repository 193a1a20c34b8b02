import { metricChecks } from '../../../src/api/metric-check/wire.js';
import { releasePolicies } from '../../../src/api/release-policy/wire.js';
import { deployment } from '../../batch-release/fixture/drivers.js';
import { TestWorkload } from '../../batch-release/fixture/workload.js';
import { createCheck, TestPolicy } from '../../release-policy/fixture.js';
import { Fixture } from '../../support/fixture.js';
import { startPrometheus } from '../../support/prometheus.js';
import { type Recipe, record, usualStage } from '../recorder.js';

const check =
  (query: string): Recipe['play'] =>
  async (sandbox, namespace) => {
    const fixture = await new Fixture(sandbox, namespace).open();
    return fixture.get(metricChecks, await createCheck(fixture, { query, max: 1 }, 'errors'));
  };

/** Applies v2 under a policy whose check always gives this value. */
async function applied(...[sandbox, namespace, query]: [...Parameters<Recipe['play']>, string]) {
  const fixture = await new Fixture(sandbox, namespace).open();
  const workload = await TestWorkload.create(fixture, deployment, { name: 'web', replicas: 2 });
  const checks = [await createCheck(fixture, { query, max: 1, failureLimit: 1 }, 'errors')];
  const policy = await TestPolicy.over(workload, { approveAfter: [], soak: '2s', onFailure: 'Hold', checks });
  await workload.change('v2');
  return policy;
}

const release =
  (query: string): Recipe['play'] =>
  async (...args) =>
    (await (await applied(...args, query)).release(1)).read();

const recipes: Record<string, Recipe> = {
  'check-accepted': { play: check('0') },
  'check-refused': {
    play: check('vector(1)[5m:]'),
    openAt: 'Wait: spec.query gives a matrix; expected an instant vector or a scalar',
  },
  'release-checked': { play: release('0') },
  'release-held': {
    play: release('2'),
    openAt: 'Batch 1/2: held; errors is 2, expected at most 1 (failure 3 in a row, 1 tolerated)',
  },
  releasing: {
    play: async (...args) => (await applied(...args, '2')).read(),
    openAt: 'Release web-1 is at batch 1/2',
  },
  retired: {
    async play(...args) {
      const policy = await applied(...args, '0');
      const rested = await policy.rests('Promoted');
      await policy.fixture.kube.delete(releasePolicies, policy.ref);
      return rested;
    },
  },
};

await record('release-policy', recipes, async () => {
  const stage = await usualStage();
  return { ...stage, args: ['--prometheus-url', (await startPrometheus(stage.sandbox)).url] };
});
