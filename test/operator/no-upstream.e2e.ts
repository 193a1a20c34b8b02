import assert from 'node:assert/strict';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass } from '../../src/sandbox/sandglass.js';
import { sandglass } from '../cli/run.js';
import { passes } from '../support/eventually.js';
import { type Replica, spawnReplica } from './helpers.js';

// In a sandbox of its own, since other suites install what must be absent here.
describe('on a cluster with only our CRDs', () => {
  const name = 'bare';
  let sandbox: Sandbox;
  let operator: Replica;

  before(async () => {
    sandbox = await startSandbox({ simulatedNodes: 0 });
    await installSandglass(sandbox);
    const args = ['--kinds', 'StaticPodMonitor,Etcd,ImageNamespace', '--openshift', 'Etcd'];
    operator = await spawnReplica(sandbox, name, { args });
  });
  after(() => sandbox.stop());

  it("the operator is ready without OpenShift's CRDs", async () => {
    await passes('it to miss them', () => assert.match(operator.output(), /etcds of \S+ are not installed/));
    await operator.reports(200);
  });

  it("`sandglass doctor` does not warn of TKEStack's controller", async () => {
    await operator.reports(200);
    const env = { KUBECONFIG: sandbox.kubeconfig, TEMPORAL_ADDRESS: sandbox.temporal.address };
    assert.match((await sandglass(['doctor', '--installation', name], env)).stdout, /^ok +Rivals/m);
  });
});
