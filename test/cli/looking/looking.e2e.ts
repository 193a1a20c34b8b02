import type { OpsFixture } from '../../ops-request/fixture/fixture.js';
import type { StandIn } from '../../ops-request/fixture/stand-in.js';
import { simulatedCluster } from '../../support/cluster.js';
import { concurrently } from '../../support/concurrently.js';
import { User } from '../user.js';
import { archive } from './archive.js';
import { doctor } from './doctor.js';
import { openForExamples, type Scenario } from './examples.js';
import { shell } from './shell.js';
import { views } from './views.js';

// Apart from other suites, since `doctor` looks at the whole cluster.
describe('the commands that read', () => {
  let fixture: OpsFixture<StandIn>;
  before(async () => {
    fixture = await openForExamples(await simulatedCluster(), 'looking');
  });
  after(() => fixture.close());

  const test = concurrently(5);
  const scenario: Scenario = (title, body) => test(title, () => body(new User(fixture), fixture));
  for (const scenarios of [views, archive, doctor, shell]) scenarios(scenario);
});
