import { simulatedCluster } from '../../support/cluster.js';
import { together } from '../../support/concurrently.js';
import { Fixture, type Scenario } from '../../support/fixture.js';
import { janitor } from './janitor.js';
import { takeOver } from './take-over.js';

describe('BatchRelease, with an operator that comes late', () => {
  const test = together('operators', { limit: 2, before: simulatedCluster });
  const scenario: Scenario = (title, body) =>
    test(title, async () => new Fixture(await simulatedCluster()).use(body));
  janitor(scenario);
  takeOver(scenario);
});
