import assert from 'node:assert/strict';
import { RouteMark } from '../../../src/api/batch-release/traffic.js';
import { Control } from '../../../src/api/batch-release/wire.js';
import type { TestRelease } from '../../batch-release/fixture/release.js';
import { createCheck } from '../../release-policy/fixture.js';
import { eventually } from '../../support/eventually.js';
import type { TestApp } from '../fixture/app.js';
import { endsWith, leftNoTrace, policyOver, startRelease } from '../fixture/release.js';
import { BAD } from '../fixture/servers.js';
import type { TrafficScenario } from './setting.js';

export const REQUESTS_METRIC = 'traefik_service_requests_total';

const CANARY = 'service=~"{{namespace}}-{{canaryService}}-.*"';
// With no data it passes, so that only the gateway's count of errors can fail it.
const ERROR_RATE = `
  sum(rate(${REQUESTS_METRIC}{${CANARY}, code=~"5.."}[1m])) / sum(rate(${REQUESTS_METRIC}{${CANARY}}[1m])) > 0
  or vector(0)`;

/** A release to 50% whose smoke test runs this container. */
async function smokeTested(app: TestApp, container: object): Promise<TestRelease> {
  const name = `${app.name}-smoke`;
  const containers = [{ name: 'test', image: 'busybox:1.36', ...container }];
  const template = {
    metadata: { labels: { smoke: app.name } },
    spec: { restartPolicy: 'Never', containers },
  };
  const spec = { schedule: '@yearly', suspend: true, jobTemplate: { spec: { backoffLimit: 0, template } } };
  await app.fixture.sandbox.apply(
    [{ apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name }, spec }],
    app.fixture.namespace,
  );
  const annotations = { [Control.smokeTests]: name, [Control.onFailure]: 'Rollback' };
  return startRelease(app, { weights: [50] }, { annotations });
}

export function checkScenarios(scenario: TrafficScenario): void {
  scenario(
    "a check of the gateway's error rate rolls a bad version back at 10%",
    async ({ createApp, fixture }) => {
      const app = await createApp();
      const routes = await fixture.watch(app.routes);
      const check = await createCheck(fixture, { query: ERROR_RATE, max: 0.05 });
      const traffic = { ...app.traffic, weights: [10, 50] };
      const policy = await policyOver(app, {
        batches: [1, 2],
        approveAfter: [],
        soak: '1h',
        checks: [check],
        traffic,
      });
      // Traefik starts its round again with each change of any route, so a slow client might never reach the tenth.
      const client = await app.client({}, 20);
      await app.change(BAD);
      const { status } = await (await policy.release(1)).reason('Aborted');
      assert.match(status?.message ?? '', new RegExp(check));
      await app.settles({ v1: 1 });
      await leftNoTrace(app);
      await client.splits({ v1: 100 });

      const weights = routes
        .of((await app.route()).metadata.uid)
        .versions.map(({ metadata }) => Number(metadata.annotations?.[RouteMark.weight] ?? 0));
      assert.equal(Math.max(...weights), 10);
      assert.deepEqual(
        new Set(client.answers.flatMap(({ failure }) => failure ?? [])),
        new Set([`500 ${BAD}`]),
      );
    },
  );

  scenario(
    'a smoke test that fails rolls back a version that no request has reached',
    async ({ createApp }) => {
      const app = await createApp();
      const client = await app.client();
      const release = await smokeTested(app, {
        command: ['sh', '-c', 'echo no checkout >/dev/termination-log; exit 3'],
      });
      assert.match((await release.reason('Aborted')).status?.message ?? '', /no checkout/);
      await endsWith(app, 'v1');
      assert.deepEqual(client.versions(), ['v1']);
    },
  );

  scenario(
    "a smoke test with no image holds the release, says why, and meets the batch's deadline",
    async ({ createApp }) => {
      const app = await createApp();
      const client = await app.client();
      const release = await smokeTested(app, { image: 'sandbox.invalid/absent:1', imagePullPolicy: 'Never' });
      assert.match((await release.reason('SmokeTestFailing')).status?.message ?? '', /absent:1/);
      await release.annotate({ [Control.batchDeadline]: '1s' });
      assert.match((await release.reason('Aborted')).status?.message ?? '', /absent:1/);
      await endsWith(app, 'v1');
      assert.deepEqual(client.versions(), ['v1']);
    },
  );

  scenario(
    'a smoke test is told the new Service, and the weight follows once it has passed',
    async ({ createApp, fixture }) => {
      const app = await createApp();
      const client = await app.client();
      const script = 'printf %s "$SANDGLASS_CANARY_HOST:$SANDGLASS_CANARY_PORT" >/dev/termination-log';
      const release = await smokeTested(app, { command: ['sh', '-c', script] });
      await release.batch(0);
      await client.splits({ v1: 50, v2: 50 });
      const ended = await eventually("the test's end", () => {
        const pod = fixture.pods.stored().find(({ metadata }) => metadata.labels?.smoke === app.name);
        return pod?.status?.containerStatuses?.[0]?.state?.terminated;
      });
      const canary = (await app.route()).metadata.annotations?.[RouteMark.canary];
      assert.equal(ended.message, `${canary}.${fixture.namespace}.svc:80`);
      assert.deepEqual(client.versions(0, Date.parse(String(ended.finishedAt))), ['v1']);
      await app.failedNoRequest();
    },
  );
}
