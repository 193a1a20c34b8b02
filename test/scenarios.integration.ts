import type { Sandbox, SandboxProcess } from '../src/sandbox/sandbox.js';
import { startOperator } from '../src/sandbox/sandglass.js';
import { controlScenarios } from './batch-release/controls/index.js';
import { kruiseScenarios } from './batch-release/kruise/index.js';
import { releaseScenarios } from './batch-release/scenarios/index.js';
import { operations } from './cli/requests/operations.js';
import { releases } from './cli/requests/releases.js';
import { restarts } from './cli/requests/restarts.js';
import { asConfinedUser } from './cli/user.js';
import { OpsFixture } from './ops-request/fixture/fixture.js';
import { type StandIn, standInOn } from './ops-request/fixture/stand-in.js';
import { OPS_FLAGS, opsScenarios } from './ops-request/scenarios/index.js';
import { checks } from './release-policy/checks.js';
import { installHold, untilHoldIsInForce } from './release-policy/fixture.js';
import { checkHoldReturns, holding } from './release-policy/holding.js';
import { lifecycle } from './release-policy/lifecycle.js';
import { simulatedCluster } from './support/cluster.js';
import { concurrently } from './support/concurrently.js';
import { Fixture, type Scenario } from './support/fixture.js';
import { kruiseStandInOn } from './support/kruise.js';
import { Gauges } from './support/prometheus.js';
import { availability } from './workload-restart/availability.js';
import { endings } from './workload-restart/endings.js';
import { NODES, POOL } from './workload-restart/fleet.js';

/** The admission policy is bound to this namespace only. */
const ADMITTED = 'admitted';

// One operator serves the whole cluster, and each scenario has a namespace of its own.
describe('With one operator:', () => {
  let shared: Fixture | undefined;
  let sandbox: Sandbox;
  let kubeBlocks: StandIn;
  let gauges: Gauges;
  let operator: SandboxProcess;
  let removeHold: () => Promise<void>;

  before(async function () {
    sandbox = await simulatedCluster(this);
    const fixture = (shared = await new Fixture(sandbox).open());
    const kruise = await kruiseStandInOn(sandbox);
    fixture.defer(() => kruise.stop());
    kubeBlocks = await standInOn(sandbox);
    fixture.defer(() => kubeBlocks.stop());
    gauges = await Gauges.start(sandbox);
    fixture.defer(() => gauges.stop());
    removeHold = await installHold(sandbox, ADMITTED);
    fixture.defer(removeHold);
    await new Fixture(sandbox, ADMITTED).use(untilHoldIsInForce);
    await fixture.nodes.assign(POOL, NODES);
    await Promise.all(sandbox.simulated.slice(0, NODES).map((node) => fixture.startAgent(node)));
    const kinds =
      'ContainerRecreateRequest,WorkloadRestart,BatchRelease,ReleasePolicy,MetricCheck,OpsRequest';
    const args = ['--kinds', kinds, '--prometheus-url', gauges.url, ...OPS_FLAGS];
    operator = fixture.keep(await startOperator(sandbox, { args }));
  });
  after(() => shared?.close());

  const test = concurrently(Number(process.env.N ?? 16));
  const scenario: Scenario = (title, body) => test(title, () => new Fixture(sandbox).use(body));
  const withKubeBlocks: Scenario<OpsFixture<StandIn>> = (title, body) =>
    test(title, () => new OpsFixture(kubeBlocks).use(body));

  // The longest waits come first, so that the rest runs beside them.
  describe('OpsRequest', () => opsScenarios(withKubeBlocks, () => operator.output()));

  describe('ReleasePolicy and MetricCheck', () => {
    checks(scenario, () => gauges);
    lifecycle(scenario);
    holding((title, body) => scenario(`without admission, ${title}`, body), 'Operator');
    holding(
      (title, body) => test(`with admission, ${title}`, () => new Fixture(sandbox, ADMITTED).use(body)),
      'Admission',
    );
  });

  describe('WorkloadRestart', () => {
    availability(scenario);
    endings(scenario);
  });

  describe('the commands that write', () => {
    releases(asConfinedUser(scenario));
    operations(asConfinedUser(withKubeBlocks));
    restarts(asConfinedUser(scenario));
  });

  describe('BatchRelease controls', () => controlScenarios(scenario));
  describe('BatchRelease beside the Kruise stand-in', () => kruiseScenarios(scenario));
  describe('BatchRelease', () => releaseScenarios(scenario));

  describe('ReleasePolicy, last', () => {
    it('the operator takes the hold back when the admission policy is removed', () =>
      new Fixture(sandbox, ADMITTED).use((fixture) => checkHoldReturns(fixture, removeHold)));
  });
});
