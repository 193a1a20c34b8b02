import assert from 'node:assert/strict';
import { refOf } from '../../../src/api/core/meta.js';
import { type Pod, pods } from '../../../src/api/core/objects.js';
import { eventually, passes } from '../../support/eventually.js';
import type { TestApp } from '../fixture/app.js';
import type { SteadyClient } from '../fixture/client.js';
import { startRelease } from '../fixture/release.js';
import type { TrafficScenario } from './setting.js';

/** The kubelet stops its container, and has no image for the next. Nothing replaces the pod. */
async function kill({ fixture }: TestApp, { metadata }: Pod): Promise<void> {
  await fixture.kube.request({
    method: 'PATCH',
    path: `/api/v1/namespaces/${fixture.namespace}/pods/${metadata.name}`,
    contentType: 'application/json-patch+json',
    body: [{ op: 'replace', path: '/spec/containers/0/image', value: 'not an image' }],
  });
}

/** Its share fails until the gateway knows. Resolves to the time from which the stable pods have every request. */
async function losesItsShare(app: TestApp, client: SteadyClient, pod: Pod): Promise<number> {
  assert.deepEqual(client.failures(), []);
  await kill(app, pod);
  await eventually(
    'the route to lose the canary',
    async () => (await app.route()).spec.rules[0]?.backendRefs.length === 1,
  );
  await passes('the stable pod to get every request', () => client.splits({ v1: 100 }));
  return Date.now();
}

export function deadPodScenarios(scenario: TrafficScenario): void {
  scenario(
    'new pods that die lose their weight, and get it back when they return',
    async ({ createApp, fixture }) => {
      const app = await createApp();
      const client = await app.client();
      const release = await startRelease(app, { weights: [50] });
      await release.batch(0);
      const pod = await eventually('the new pod', () => app.pods('v2')[0]);
      const since = await losesItsShare(app, client, pod);
      await release.reason('PodFailing');
      await fixture.kube.delete(pods, refOf(pod));
      await release.batch(0);
      await client.splits({ v1: 50, v2: 50 });
      assert.deepEqual(client.failures(since), []);
    },
  );

  scenario('they lose it while Temporal is down too', async ({ createApp, fixture, untilAlone }) => {
    const app = await createApp();
    const client = await app.client();
    const release = await startRelease(app, { weights: [50] });
    await release.batch(0);
    await client.splits({ v1: 50, v2: 50 });
    await untilAlone();
    const { temporal } = fixture.sandbox;
    await temporal.stop();
    try {
      await losesItsShare(app, client, app.pods('v2')[0]!);
    } finally {
      await temporal.start();
    }
  });
}
