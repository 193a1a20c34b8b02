import type { SandboxProcess } from '../../../src/sandbox/sandbox.js';
import { legacyOperations } from '../../cli/requests/legacy.js';
import { concurrently, sharing } from '../../support/concurrently.js';
import { declareCrashes } from '../fixture/crash.js';
import { OpsFixture } from '../fixture/fixture.js';
import { CRASHES } from './crashes.js';
import type { Scenario } from './helpers.js';
import { scripts, secrets, switchovers } from './jobs.js';
import { admission, endings, restarts } from './lifecycle.js';
import { portable } from './portable.js';
import { legacyStandIn, type LegacyStandIn } from './stand-in/index.js';
import { timers } from './timers.js';
import { types } from './types.js';

describe('Legacy OpsRequest', () => {
  let backend: LegacyStandIn | undefined;

  before(async function () {
    backend = await legacyStandIn(this);
  });
  after(() => backend?.stop());

  const test = concurrently(24);
  const unserved: Scenario = (title, body) => test(title, () => new OpsFixture(backend!).use(body));

  describe('with one operator', () => {
    let operator: SandboxProcess;
    const scenario = sharing(test, async () => {
      const fixture = new OpsFixture(backend!);
      operator = await fixture.startOperator({ args: ['--kinds', 'OpsRequest', '--log-level', 'debug'] });
      return fixture;
    });
    // The longest come first, so that the rest runs beside them.
    restarts(scenario);
    secrets(scenario, () => operator.output());
    for (const group of [portable, switchovers, scripts, types, endings, admission]) group(scenario);
  });

  describe('through a crash', () =>
    declareCrashes(
      CRASHES,
      sharing(test, () => new OpsFixture(backend!)),
    ));
  describe('timers', () => timers(unserved));
  describe('from the command line', () => legacyOperations(unserved));
});
