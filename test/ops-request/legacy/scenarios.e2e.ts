import type { SandboxProcess } from '../../../src/sandbox/sandbox.js';
import { legacyOperations, legacyUndo } from '../../cli/requests/legacy.js';
import { legacySteps } from '../../runbook/steps.js';
import { concurrently } from '../../support/concurrently.js';
import { declareCrashes } from '../fixture/crash.js';
import { OpsFixture } from '../fixture/fixture.js';
import { CRASHES } from './crashes.js';
import type { Scenario } from './helpers.js';
import { scripts, secrets, switchovers } from './jobs.js';
import { admission, outcomes, restarts } from './lifecycle.js';
import { portable } from './portable.js';
import { type LegacyStandIn, startLegacyStandIn } from './stand-in/index.js';
import { timers } from './timers.js';
import { types } from './types.js';

// In a sandbox of its own, since the two dialects' Cluster CRDs have one name.
describe('Legacy OpsRequest', () => {
  let backend: LegacyStandIn;
  let served: OpsFixture<LegacyStandIn>;
  let crashing: OpsFixture<LegacyStandIn>;
  let operator: SandboxProcess;

  before(async () => {
    backend = await startLegacyStandIn();
    served = new OpsFixture(backend);
    served.defer(() => backend.stop());
    crashing = await new OpsFixture(backend).open();
    served.defer(() => crashing.close());
    await served.open();
    operator = await served.startOperator({ args: ['--log-level', 'debug'] });
  });
  after(() => served.close());

  const test = concurrently(24);
  const scenario: Scenario = (title, body) => test(title, () => body(served));
  const unserved: Scenario = (title, body) => test(title, () => new OpsFixture(backend).use(body));
  // The longest come first, so that the rest runs beside them.
  restarts(scenario);
  legacyUndo(scenario);
  declareCrashes(CRASHES, (title, body) => test(title, () => body(crashing)));
  secrets(scenario, () => operator.output());
  for (const group of [portable, switchovers, scripts, types, outcomes, admission]) group(scenario);
  legacyOperations(unserved);
  legacySteps(unserved);

  // Their workers run in this process, and must not wait behind all of the above.
  const timed = concurrently(2);
  timers((title, body) => timed(title, () => new OpsFixture(backend).use(body)));
});
