import { OpsFixture } from '../../ops-request/fixture/fixture.js';
import { standInOn } from '../../ops-request/fixture/stand-in.js';
import { simulatedCluster } from '../../support/cluster.js';
import { concurrently } from '../../support/concurrently.js';
import { Fixture, type Scenario } from '../../support/fixture.js';
import { SharedOperator } from '../../support/shared-operator.js';
import { asConfinedUser } from '../user.js';
import { killedReleases } from './killed.js';
import { operations } from './operations.js';
import { releases, unservedReleases } from './releases.js';
import { restarts } from './restarts.js';
import { traffic } from './traffic.js';
import { unstick } from './unstick.js';

describe('the commands that write', () => {
  describe('with an operator', () => {
    let shared: SharedOperator;
    before(async () => (shared = new SharedOperator(await simulatedCluster())).open());
    after(() => shared.close());

    const test = concurrently(8);
    const scenario = asConfinedUser<OpsFixture>((title, body) =>
      test(title, () => new OpsFixture(shared.kubeBlocks).use(body)),
    );
    for (const group of [releases, killedReleases, operations, restarts]) group(scenario);
  });

  describe('with none', () => {
    let stuck: OpsFixture;
    before(async () => {
      stuck = new OpsFixture(await standInOn(await simulatedCluster(), ['stuck']), 'stuck');
      stuck.defer(() => stuck.backend.stop());
      await stuck.open();
    });
    after(() => stuck.close());

    const test = concurrently();
    const unserved: Scenario = (title, body) => test(title, () => new Fixture(stuck.sandbox).use(body));
    traffic(unserved);
    unservedReleases(asConfinedUser(unserved));
    unstick((title, body) => test(`unstick ${title}`, () => body(stuck)));
  });
});
