import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { startOperator } from '../../../src/sandbox/sandglass.js';
import { concurrently } from '../../support/concurrently.js';
import { Fixture } from '../../support/fixture.js';
import { kruiseWorkloads } from '../../support/kruise.js';
import { kruiseScenarios } from './index.js';

describe('BatchRelease beside kruise-manager', () => {
  let sandbox: Sandbox | undefined;

  before(async function () {
    sandbox = await kruiseWorkloads(this);
    await startOperator(sandbox, { args: ['--kinds', 'BatchRelease'] });
  });
  after(() => sandbox?.stop());

  const test = concurrently(8);
  kruiseScenarios((title, body) => test(title, () => new Fixture(sandbox!).use(body)));
});
