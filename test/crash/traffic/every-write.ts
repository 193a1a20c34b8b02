import assert from 'node:assert/strict';
import { grantTraffic } from '../../../src/sandbox/sandglass.js';
import { realCluster } from '../../support/cluster.js';
import { concurrently } from '../../support/concurrently.js';
import { Fixture } from '../../support/fixture.js';
import { TestApp } from '../../traffic/fixture/app.js';
import { startTestGateway } from '../../traffic/fixture/cluster.js';
import { isCounted } from '../faults.js';
import { DoomedOperator } from './operator.js';
import { type Course, prepareRelease, WEIGHT } from './release.js';

const COURSES: Record<string, Course> = {
  'canary-promoted': { style: 'Canary', isAborted: false },
  'canary-aborted': { style: 'Canary', isAborted: true },
  'blue-green-promoted': { style: 'BlueGreen', isAborted: false },
  'blue-green-aborted': { style: 'BlueGreen', isAborted: true },
};

describe('With the operator killed at each of its writes, no request fails and the shares hold', function () {
  this.timeout(3_600_000);
  const test = concurrently();
  const releases = new Map<string, () => Promise<number>>();
  let fixture: Fixture | undefined;
  let operator: DoomedOperator;

  before(async function () {
    const sandbox = await realCluster(this);
    const [gateway] = await Promise.all([startTestGateway(sandbox), grantTraffic(sandbox)]);
    fixture = await new Fixture(sandbox).open();
    operator = await DoomedOperator.start(fixture);
    const preparing = Object.entries(COURSES).map(async ([name, course]) => {
      const app = await TestApp.create(fixture!, gateway, { name, replicas: 2 });
      releases.set(name, await prepareRelease(app, operator, course));
    });
    await Promise.all(preparing);
    operator.diesAt = ({ path }) => path.includes(`/namespaces/${fixture!.namespace}/`);
  });
  after(() => fixture?.close());

  for (const name of Object.keys(COURSES)) {
    test(name, async () => {
      const from = operator.proxy.writes.length;
      const share = await releases.get(name)!();
      assert.ok(Math.abs(share - WEIGHT) <= 3, `v2 had ${share}% of the requests of its batch`);
      const writes = operator.proxy.writes
        .slice(from)
        .filter((write) => isCounted(write) && (write.path + write.body).includes(name));
      const fatal = writes.filter((write) => operator.fatalWrites.includes(write));
      console.log(
        `    ${name}: killed at ${fatal.length} of ${writes.length} writes, in ${operator.kills} kills`,
      );
      assert.ok(fatal.length > writes.length / 2, 'most writes were spared as repeats');
    });
  }
});
