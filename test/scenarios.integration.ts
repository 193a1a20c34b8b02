import { controlScenarios } from './batch-release/controls/index.js';
import { kruiseScenarios } from './batch-release/kruise/index.js';
import { releaseScenarios } from './batch-release/scenarios/index.js';
import { OpsFixture } from './ops-request/fixture/fixture.js';
import type { StandIn } from './ops-request/fixture/stand-in.js';
import { opsScenarios } from './ops-request/scenarios/index.js';
import { checks } from './release-policy/checks.js';
import { confinement } from './release-policy/confinement.js';
import { lifecycle } from './release-policy/lifecycle.js';
import { validation } from './release-policy/validation.js';
import { simulatedCluster } from './support/cluster.js';
import { concurrently } from './support/concurrently.js';
import { Fixture, type Scenario } from './support/fixture.js';
import { SharedOperator } from './support/shared-operator.js';
import { availability } from './workload-restart/availability.js';
import { endings } from './workload-restart/endings.js';

// It serves every namespace, so this file comes after the suites that have an operator of their own, or none.
describe('With one operator:', () => {
  let shared: SharedOperator;

  before(async () => {
    shared = new SharedOperator(await simulatedCluster());
    await shared.open();
  });
  after(() => shared.close());

  const test = concurrently(12);
  const scenario: Scenario = (title, body) => test(title, () => new Fixture(shared.sandbox).use(body));
  const withKubeBlocks: Scenario<OpsFixture<StandIn>> = (title, body) =>
    test(title, () => new OpsFixture(shared.kubeBlocks).use(body));

  // The longest waits come first, so that the rest runs beside them.
  describe('OpsRequest', () => opsScenarios(withKubeBlocks, () => shared.operator.output()));

  describe('ReleasePolicy and MetricCheck', () => {
    checks(scenario, () => shared.gauges);
    confinement(scenario, () => shared.gauges);
    lifecycle(scenario);
    validation(scenario);
  });

  describe('WorkloadRestart', () => {
    availability(scenario);
    endings(scenario);
  });

  describe('BatchRelease controls', () => controlScenarios(scenario));
  describe('BatchRelease beside the Kruise stand-in', () => kruiseScenarios(scenario));
  describe('BatchRelease', () => releaseScenarios(scenario));
});
