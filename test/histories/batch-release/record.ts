import { Client, Connection } from '@temporalio/client';
import { batchReleases, Control, type ReleasePlan } from '../../../src/api/batch-release/wire.js';
import { deployments } from '../../../src/api/core/apps.js';
import { refOf } from '../../../src/api/core/meta.js';
import { workflowIdOf } from '../../../src/api/request.js';
import { readState } from '../../../src/domain/batch-release/status.js';
import { installGatewayCrds } from '../../../src/sandbox/gateway/crds.js';
import { grantTraffic } from '../../../src/sandbox/sandglass.js';
import { waitFor } from '../../../src/sandbox/wait-for.js';
import { startFront } from '../../stand-ins/traffic/front.js';
import { Fixture } from '../../support/fixture.js';
import { TRAFFIC_ON } from '../../traffic/fixture/cluster.js';
import { type Recipe, record, usualStage } from '../recorder.js';

const labels = { app: 'web' };
const templateOf = (image: string) => ({ metadata: { labels }, spec: { containers: [{ name: 'app', image }] } });

function release(image: string, annotations: Record<string, string>, plan: ReleasePlan = {}): Recipe['play'] {
  return async (sandbox, namespace) => {
    const { kube } = sandbox;
    const name = { namespace, name: 'web' };
    await sandbox.createNamespace(namespace);
    const spec = { replicas: 2, selector: { matchLabels: labels }, template: templateOf('busybox:1.36') };
    await kube.create(deployments, { metadata: name, spec });
    await waitFor('the pods', async () => (await kube.get(deployments, name)).status?.readyReplicas === 2);

    const created = await kube.create(batchReleases, {
      metadata: { ...name, annotations },
      spec: {
        workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
        releasePlan: { batches: [{ canaryReplicas: 1 }, { canaryReplicas: '100%' }], ...plan },
      },
    });
    await waitFor('the hold', async () => readState(await kube.get(batchReleases, name)).record.waited);
    await kube.apply(deployments, { metadata: name, spec: { ...spec, template: templateOf(image) } }, 'recorder');
    return created;
  };
}

const cancelledInMidStep: Recipe['play'] = async (sandbox, namespace) => {
  const created = await release('busybox:missing', {})(sandbox, namespace);
  const read = async () => readState(await sandbox.kube.get(batchReleases, created.metadata));
  await waitFor('the first batch', async () => (await read()).batchState === 'Verifying');
  const client = new Client({ connection: Connection.lazy({ address: sandbox.temporal.address }) });
  await client.workflow.getHandle(workflowIdOf({ kind: batchReleases.kind, ...refOf(created) })).cancel();
  return created;
};

const rolledBack: Recipe = {
  play: release('busybox:missing', { [Control.batchDeadline]: '5s', [Control.onFailure]: 'Rollback' }),
  openAt: 'Aborted: wait for a retry or a new template',
};

function routed(image: string, annotations: Record<string, string> = {}): Recipe['play'] {
  const traffic = JSON.stringify({ service: 'web', routes: [{ name: 'web' }], weights: [10, 50], propagation: '2s' });
  return async (sandbox, namespace) => {
    await startFront(await new Fixture(sandbox, namespace).open(), 'web');
    return release(image, { ...annotations, [Control.traffic]: traffic }, { rollingStyle: 'Canary' })(sandbox, namespace);
  };
}

const recipes: Record<string, Recipe> = {
  dismissed: { play: cancelledInMidStep, openAt: 'Aborted: wait for a retry or a new template' },
  soaked: { play: release('busybox:1.37', { [Control.soak]: '2s' }) },
  'awaiting-approval': {
    play: release('busybox:1.37', {}, { batchPartition: 0 }),
    openAt: 'Batch 1/2: wait for approval',
  },
  aborted: rolledBack,
  'failed-step': rolledBack,
  traffic: { play: routed('busybox:1.37') },
  'traffic-aborted': {
    ...rolledBack,
    play: routed('busybox:missing', { [Control.batchDeadline]: '5s', [Control.onFailure]: 'Rollback' }),
  },
};

await record('batch-release', recipes, async () => {
  const stage = await usualStage();
  await Promise.all([installGatewayCrds(stage.sandbox), grantTraffic(stage.sandbox)]);
  return { ...stage, args: [...stage.args, ...TRAFFIC_ON] };
});
