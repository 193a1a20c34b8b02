import { readRecord } from '../../../src/api/batch-release/record.js';
import { batchReleases, Control } from '../../../src/api/batch-release/wire.js';
import { deployments } from '../../../src/api/core/apps.js';
import { approval } from '../../../src/domain/batch-release/approval.js';
import type { TestRelease } from '../../batch-release/fixture/release.js';
import { eventually } from '../../support/eventually.js';
import { endsWith, policyOver, startRelease } from '../fixture/release.js';
import { CANARY_ONLY } from '../fixture/servers.js';
import type { TrafficScenario } from './setting.js';

export function endingScenarios(scenario: TrafficScenario): void {
  scenario(
    "a third version takes the second's share under a policy, whose deletion returns it",
    async ({ createApp }) => {
      const app = await createApp();
      const [client, policy] = [await app.client(), await policyOver(app)];
      for (const [index, version] of ['v2', 'v3'].entries()) {
        await app.change(version);
        await (await policy.release(index + 1)).reason('WaitingForApproval');
        await app.settles({ v1: 1, [version]: 1 });
        await client.splits({ v1: 50, [version]: 50 });
      }
      const release = await policy.release(2);
      await policy.delete();
      await release.gone();
      await endsWith(app, 'v1');
    },
  );

  scenario('a third version follows a BlueGreen release under a policy', async ({ createApp }) => {
    const app = await createApp();
    await app.client();
    const policy = await policyOver(app, { rollingStyle: 'BlueGreen' });
    for (const [index, version] of ['v2', 'v3'].entries()) {
      await app.change(version);
      await (await policy.release(index + 1)).reason('WaitingForApproval');
    }
    await app.settles({ v1: 1, v3: 1 });
    await app.failedNoRequest();
  });

  scenario(
    'a third version in the hand-back waits until the stable pods are back',
    async ({ createApp, fixture }) => {
      const app = await createApp({ replicas: 2 });
      const strategy = { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } };
      await fixture.patch(deployments, app.name, { spec: { strategy } });
      await app.client();
      const policy = await policyOver(app, { traffic: { ...app.traffic, weights: [100] } });
      await app.change(CANARY_ONLY);
      const release = await policy.release(1);
      await release.reason('WaitingForApproval');
      await release.annotate({ [Control.approved]: approval(readRecord(await release.read())!, 1) });
      await eventually('a stable pod to go', () => app.pods('v1').length === 1, fixture.extraWaitMs);
      // As admission would, which this cluster lacks.
      await app.change('v3', { paused: true });
      await (await policy.release(2)).reason('WaitingForApproval');
      await app.settles({ v1: 2, v3: 1 });
      await app.failedNoRequest();
    },
  );

  scenario(
    "a third version takes the second's share in one release, whose deletion returns it",
    async ({ createApp }) => {
      const app = await createApp();
      const client = await app.client();
      const release = await startRelease(app, { weights: [50] });
      await release.batch(0);
      await client.splits({ v1: 50, v2: 50 });
      await app.change('v3');
      await app.settles({ v1: 1, v3: 1 });
      // The release stores that it has started again before it makes a pod.
      await release.annotate({ 'example.com/seen': 'v3' });
      await release.batch(0);
      await client.splits({ v1: 50, v3: 50 });
      await release.delete();
      await endsWith(app, 'v1');
    },
  );

  scenario(
    'a release that is deleted in the foreground moves the requests before its pods go',
    async ({ createApp }) => {
      const app = await createApp();
      const client = await app.client();
      const release = await startRelease(app, { weights: [50] });
      await release.batch(0);
      await client.splits({ v1: 50, v2: 50 });
      await deleteInForeground(release);
      await release.gone();
      await endsWith(app, 'v1');
    },
  );
}

function deleteInForeground({ fixture, ref }: TestRelease): Promise<unknown> {
  return fixture.kube.request({
    method: 'DELETE',
    path: `/apis/${batchReleases.apiVersion}/namespaces/${fixture.namespace}/${batchReleases.plural}/${ref.name}`,
    body: { propagationPolicy: 'Foreground' },
  });
}
