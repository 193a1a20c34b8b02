import type { OpsFixture } from '../../ops-request/fixture/fixture.js';
import { withVolume } from '../../ops-request/scenarios/helpers.js';
import { createRunbook, createTemplate, TestRun, untilGuarded } from '../../runbook/fixture.js';
import { exampleDeployment } from './examples.js';

export const TASKS = 'sandbox.sandglass.dev/tasks';

/** A maintenance night in a few seconds, whose backup lasts while its Cluster has `TASKS`. The README has its picture. */
export async function startNight(fixture: OpsFixture, ticket: string): Promise<TestRun> {
  const component = { ...withVolume(), serviceVersion: '1.36.0' };
  const [job] = await Promise.all([
    createTemplate(fixture, 'verify'),
    fixture.cluster({
      metadata: { name: 'orders', annotations: { [TASKS]: 'hold' } },
      components: [component],
    }),
    exampleDeployment(fixture, 'store'),
    untilGuarded(fixture.sandbox),
  ]);
  const upgrade = { components: [{ componentName: 'main', serviceVersion: '1.37.0' }] };
  const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'store' };
  const steps = [
    { name: 'backup', operation: { type: 'Backup', clusterName: 'orders' } },
    { name: 'sign-off', approval: {} },
    { name: 'upgrade', operation: { type: 'Upgrade', clusterName: 'orders', upgrade } },
    {
      name: 'check',
      parallel: [
        { name: 'verify', job },
        { name: 'settle', sleep: '3s' },
      ],
    },
    { name: 'release', release: { workloadRef, images: { app: 'busybox:1.37' }, batches: [1, '100%'] } },
  ];
  await createRunbook(fixture, { parameters: { ticket: {} }, steps }, { name: 'upgrade-orders' });
  return TestRun.start(fixture, 'upgrade-orders', { parameters: { ticket }, metadata: { name: 'tonight' } });
}
