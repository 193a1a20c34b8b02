import { startKubeBlocks } from '../../src/sandbox/kubeblocks/kubeblocks.js';
import { findProgram } from '../../src/sandbox/sandbox.js';
import { realCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { addImage } from '../support/images.js';
import { OpsFixture } from './fixture/fixture.js';
import { customScenarios } from './real-node/custom.js';
import { dataScriptScenarios } from './real-node/data-script.js';
import { installUpstreamCrds, type RealScenario, type Setting } from './real-node/helpers.js';
import { rebuildScenarios } from './real-node/rebuild.js';

const NAMESPACE = 'ops-real-node';
const TOOLS_IMAGE = 'sandbox.invalid/tools:1';

describe('OpsRequest on a real node', () => {
  const cleanUps: (() => Promise<void>)[] = [];
  let setting: Setting;

  before(async function () {
    const sandbox = await realCluster(this);
    const programs = { '/bin/kubectl': await findProgram('kubectl') };
    await addImage(sandbox, TOOLS_IMAGE, { programs });
    await installUpstreamCrds(sandbox);
    const standIn = await startKubeBlocks(sandbox, { namespaces: [NAMESPACE] });
    cleanUps.push(() => standIn.stop());
    const lacking = () => Promise.reject(new Error('the stand-in has this on simulated nodes only'));
    const backend = { sandbox, hold: lacking, release: lacking, switchoverCalls: lacking, stop: lacking };
    const fixture = await new OpsFixture(backend, NAMESPACE).open();
    cleanUps.push(() => fixture.close());
    setting = {
      fixture,
      operator: await fixture.startOperator({ args: ['--kubeblocks-tools-image', TOOLS_IMAGE] }),
    };
  });

  after(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
  });

  const test = concurrently(4);
  const scenario: RealScenario = (title, body) => test(title, () => body(setting));
  customScenarios(scenario);
  rebuildScenarios(scenario);
  dataScriptScenarios(scenario);
});
