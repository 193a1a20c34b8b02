import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { startOperator } from '../../../src/sandbox/sandglass.js';
import { concurrently } from '../../support/concurrently.js';
import { Fixture, type Scenario } from '../../support/fixture.js';
import { kruiseWorkloads } from '../../support/kruise.js';
import { kruiseScenarios } from './index.js';
import { partitionScenarios } from './partitions.js';

describe('BatchRelease beside kruise-manager', () => {
  let sandbox: Sandbox | undefined;

  before(async function () {
    sandbox = await kruiseWorkloads(this);
    await startOperator(sandbox, { args: ['--kinds', 'BatchRelease'] });
  });
  after(() => sandbox?.stop());

  const test = concurrently(8);
  const scenario: Scenario = (title, body) => test(title, () => new Fixture(sandbox!).use(body));
  kruiseScenarios(scenario);
  partitionScenarios(scenario);
});
