import assert from 'node:assert/strict';
import type { TestApp } from '../fixture/app.js';
import { abort, endsWith, startRelease } from '../fixture/release.js';
import type { TrafficScenario } from './setting.js';

const match = [{ headers: [{ name: 'x-canary', value: 'yes' }] }];
const CANARY = { headers: { 'x-canary': 'yes' } };

const uidsOf = (app: TestApp, version: string) =>
  app
    .pods(version)
    .map(({ metadata }) => metadata.uid)
    .sort();

export function weightScenarios(scenario: TrafficScenario): void {
  scenario('one new pod gets 0, 10, 50 and 100%, and the route ends as it began', async ({ createApp }) => {
    const app = await createApp({ replicas: 3 });
    const [client, before] = [await app.client(), await app.route()];
    const weights = [0, 10, 50, 100];
    const release = await startRelease(app, { weights });
    for (const [batch, weight] of weights.entries()) {
      await release.allow(batch);
      await release.batch(batch);
      await app.settles({ v1: 3, v2: 1 });
      await client.splits({ v1: 100 - weight, v2: weight });
      if (weight === 0) assert.deepEqual(client.versions(), ['v1']);
    }
    const promotedAt = Date.now();
    await release.promote();
    await release.completed();
    await endsWith(app, 'v2', 3);
    assert.deepEqual(client.versions(promotedAt), ['v2']);
    assert.deepEqual((await app.route()).spec, before.spec);
  });

  scenario('a GRPCRoute moves calls by weight and by header', async ({ createApp }) => {
    const app = await createApp({ protocol: 'GRPC' });
    const [client, tester] = [await app.client(), await app.client(CANARY)];
    const release = await startRelease(app, { weights: [10], match });
    await release.batch(0);
    await client.splits({ v1: 90, v2: 10 });
    await tester.splits({ v2: 100 });
    await release.promote();
    await release.completed();
    await endsWith(app, 'v2');
  });

  scenario('a header reaches the new version at weight 0, and nothing else does', async ({ createApp }) => {
    const app = await createApp();
    const tester = await app.client(CANARY);
    const others = [await app.client(), await app.client({ headers: { 'x-canary': 'no' } })];
    const release = await startRelease(app, { weights: [0], match });
    await release.batch(0);
    await tester.splits({ v2: 100 });
    await abort(release);
    await tester.splits({ v1: 100 });
    await endsWith(app, 'v1');
    for (const client of others) assert.deepEqual(client.versions(), ['v1']);
  });

  scenario(
    'green gets no request before its weight, and an abort returns all to a whole blue',
    async ({ createApp }) => {
      const app = await createApp({ replicas: 2 });
      const [client, blue] = [await app.client(), uidsOf(app, 'v1')];
      const release = await startRelease(
        app,
        { weights: [0, 100] },
        { rollingStyle: 'BlueGreen', batches: ['100%', '100%'] },
      );
      await release.batch(0);
      await app.settles({ v1: 2, v2: 2 });
      await client.splits({ v1: 100 });
      assert.deepEqual(client.versions(), ['v1']);
      await release.allow(1);
      await release.batch(1);
      await client.splits({ v2: 100 });
      await abort(release);
      await endsWith(app, 'v1', 2);
      assert.deepEqual(uidsOf(app, 'v1'), blue);
    },
  );

  scenario('blue goes only once green has every request', async ({ createApp }) => {
    const app = await createApp();
    const client = await app.client();
    const release = await startRelease(
      app,
      { weights: [50] },
      { rollingStyle: 'BlueGreen', batches: ['100%'] },
    );
    await release.batch(0);
    await client.splits({ v1: 50, v2: 50 });
    await release.promote();
    await release.completed();
    await endsWith(app, 'v2');
  });
}
