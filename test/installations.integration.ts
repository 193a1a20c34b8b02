import type { Sandbox } from '../src/sandbox/sandbox.js';
import { janitor } from './batch-release/scenarios/janitor.js';
import { takeOver } from './batch-release/scenarios/take-over.js';
import { unservedReleases } from './cli/requests/releases.js';
import { unstick } from './cli/requests/unstick.js';
import { asConfinedUser } from './cli/user.js';
import { RestartFixture } from './container-recreate/scenarios/fixture/fixture.js';
import { restartScenarios } from './container-recreate/scenarios/index.js';
import { OpsFixture } from './ops-request/fixture/fixture.js';
import { type StandIn, standInOn } from './ops-request/fixture/stand-in.js';
import { crashes as opsCrashes } from './ops-request/scenarios/crashes.js';
import { simulatedCluster } from './support/cluster.js';
import { concurrently, sharing } from './support/concurrently.js';
import { Fixture, type Scenario } from './support/fixture.js';

// These kill, configure or spy on their operator, or must have none, so each serves only its own namespace.
describe('With an operator each:', () => {
  let sandbox: Sandbox;
  let kubeBlocks: StandIn | undefined;

  before(async function () {
    sandbox = await simulatedCluster(this);
    kubeBlocks = await standInOn(sandbox);
  });
  after(() => kubeBlocks?.stop());

  const test = concurrently(20);
  const scenario: Scenario = (title, body) => test(title, () => new Fixture(sandbox).use(body));

  // The longest waits come first, so that the rest runs beside them.
  describe('ContainerRecreateRequest', () =>
    restartScenarios(sharing(test, () => new RestartFixture(sandbox))));

  describe('BatchRelease', () => {
    for (const group of [janitor, takeOver]) group(scenario);
  });

  describe('OpsRequest, through a crash', () => opsCrashes(sharing(test, () => new OpsFixture(kubeBlocks!))));
  describe('unstick, once the operator is dead', () =>
    unstick(sharing(test, () => new OpsFixture(kubeBlocks!))));
  describe('release, with no operator', () => unservedReleases(asConfinedUser(scenario)));
});
