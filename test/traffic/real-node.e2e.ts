import type { Gateway } from '../../src/sandbox/gateway/gateway.js';
import { grantTraffic } from '../../src/sandbox/sandglass.js';
import { KINDS } from '../release-policy/fixture.js';
import { realCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { eventually, PATIENCE_MS } from '../support/eventually.js';
import { Fixture, uniqueName } from '../support/fixture.js';
import { startPrometheus } from '../support/prometheus.js';
import { TestApp } from './fixture/app.js';
import { startTestGateway, TRAFFIC_ON } from './fixture/cluster.js';
import { abortScenarios } from './real-node/aborts.js';
import { badInputScenarios } from './real-node/bad-input.js';
import { checkScenarios, REQUESTS_METRIC } from './real-node/checks.js';
import { commandScenarios } from './real-node/commands.js';
import { deadPodScenarios } from './real-node/dead-pods.js';
import { endingScenarios } from './real-node/endings.js';
import { killScenarios } from './real-node/kills.js';
import { installKeepRoutes, otherWriterScenarios } from './real-node/other-writers.js';
import type { Setting, TrafficScenario } from './real-node/setting.js';
import { weightScenarios } from './real-node/weights.js';

describe('Traffic through a real gateway', () => {
  let [fixture, gateway]: [Fixture?, Gateway?] = [];
  let running = 0;

  before(async function () {
    const sandbox = await realCluster(this);
    fixture = await new Fixture(sandbox).open();
    fixture.extraWaitMs = 2 * PATIENCE_MS;
    gateway = await startTestGateway(sandbox, { metrics: true });
    fixture.keep(gateway.traefik);
    const prometheus = await startPrometheus(sandbox);
    fixture.defer(() => prometheus.stop());
    await prometheus.scrape([{ targets: [gateway.metricsAddress!] }]);
    await Promise.all([grantTraffic(sandbox), installKeepRoutes(fixture)]);
    const checks = ['--prometheus-url', prometheus.url, '--prometheus-shared-metrics', REQUESTS_METRIC];
    await fixture.startOperator({ args: [...KINDS, ...TRAFFIC_ON, ...checks] });
  });

  after(() => fixture?.close());

  // They mostly wait. More at once would lengthen Traefik's queue of statuses, which `PROPAGATION` must cover.
  const test = concurrently(11);
  const scenario: TrafficScenario = (title, body) =>
    test(title, async () => {
      const apps: TestApp[] = [];
      const setting: Setting = {
        fixture: fixture!,
        gateway: gateway!,
        async createApp(options) {
          const app = await TestApp.create(fixture!, gateway!, { name: uniqueName('shop'), ...options });
          apps.push(app);
          return app;
        },
        untilAlone: () => eventually('the other scenarios to end', () => running === 1, 4 * PATIENCE_MS),
      };
      running++;
      try {
        await body(setting);
      } finally {
        running--;
        await Promise.all(apps.map((app) => app.retire()));
      }
    });

  // The longest come first.
  endingScenarios(scenario);
  killScenarios(scenario);
  weightScenarios(scenario);
  commandScenarios(scenario);
  otherWriterScenarios(scenario);
  abortScenarios(scenario);
  checkScenarios(scenario);
  badInputScenarios(scenario);
  deadPodScenarios(scenario);
});
