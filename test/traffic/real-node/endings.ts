import { batchReleases } from '../../../src/api/batch-release/wire.js';
import type { TestRelease } from '../../batch-release/fixture/release.js';
import { endsWith, policyOver, startRelease } from '../fixture/release.js';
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
