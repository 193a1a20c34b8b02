import { startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass } from '../../src/sandbox/sandglass.js';
import { concurrently } from '../support/concurrently.js';
import { Fixture, type Scenario } from '../support/fixture.js';
import { SharedOperator } from '../support/shared-operator.js';
import { besideReleases } from '../workload-restart/releases.js';
import { installHold, untilHoldIsInForce } from './fixture.js';
import { checkHoldReturns, holding } from './holding.js';

/** The admission policy is bound to this namespace only. */
const ADMITTED = 'admitted';

// In a sandbox of its own, since its operator serves every namespace.
describe('A ReleasePolicy over every kind and style', () => {
  let shared: SharedOperator;
  let removeHold: () => Promise<void>;

  before(async () => {
    shared = new SharedOperator(await startSandbox({}));
    await installSandglass(shared.sandbox);
    removeHold = await installHold(shared.sandbox, ADMITTED);
    shared.defer(removeHold);
    await shared.open(() => new Fixture(shared.sandbox, ADMITTED).use(untilHoldIsInForce));
  });
  after(() => shared.close().finally(() => shared.sandbox.stop()));

  const test = concurrently(12);
  const scenario: Scenario = (title, body) => test(title, () => new Fixture(shared.sandbox).use(body));
  const admitted: Scenario = (title, body) =>
    test(title, () => new Fixture(shared.sandbox, ADMITTED).use(body));

  describe('without admission', () => holding(scenario, 'Operator'));
  describe('with admission', () => holding(admitted, 'Admission'));
  describe('beside a WorkloadRestart', () => besideReleases(scenario));

  describe('last', () => {
    it('the operator takes the hold back when the admission policy is removed', () =>
      new Fixture(shared.sandbox, ADMITTED).use((fixture) => checkHoldReturns(fixture, removeHold)));
  });
});
