import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { batchReleases } from '../../src/api/batch-release/wire.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass, packageFile, SYSTEM_NAMESPACE } from '../../src/sandbox/sandglass.js';
import { User } from '../cli/user.js';
import { Fixture } from '../support/fixture.js';
import { type Replica, spawnReplica, submit } from './helpers.js';

const NO_TEMPORAL = /Temporal at 127\.0\.0\.1:\d+ is unreachable/;
const NO_API_SERVER = /the API server at https:\/\/127\.0\.0\.1:\d+ is unreachable/;

// One story, in a sandbox of its own: it begins without the CRD, and its servers get killed.
describe('the operator, through outages', () => {
  const name = 'outages';
  let sandbox: Sandbox;
  let operator: Replica;

  before(async () => {
    sandbox = await startSandbox({ simulatedNodes: 0 });
    await sandbox.apply(await readFile(packageFile('deploy/rbac.yaml'), 'utf8'));
    await sandbox.createNamespace(name);
  });
  after(() => sandbox.stop());

  it('starts with both servers down, names each, and is ready when they are back', async () => {
    const KUBECONFIG = await sandbox.kubeconfigFor(SYSTEM_NAMESPACE, 'sandglass-operator');
    await Promise.all([sandbox.temporal.stop(), sandbox.apiServer.stop()]);
    // Starting an operator asks the API server for a token, which it cannot give now.
    operator = await spawnReplica({ ...sandbox, kubeconfigFor: () => Promise.resolve(KUBECONFIG) }, name);
    await operator.reports(503, NO_TEMPORAL, NO_API_SERVER);
    assert.equal((await operator.get('/healthz')).status, 200);
    await Promise.all([sandbox.temporal.start(), sandbox.apiServer.start()]);
    await operator.reports(200);
  });

  it('serves a kind whose CRD appears after the start', async () => {
    assert.match(operator.output(), /waiting for their CRD/);
    await installSandglass(sandbox);
    await (await submit(sandbox, name, 'first')).finished();
  });

  it('names Temporal while it is down, and then serves what was submitted meanwhile', async () => {
    await sandbox.temporal.stop();
    assert.doesNotMatch(await operator.reports(503, NO_TEMPORAL), NO_API_SERVER);
    const { finished } = await submit(sandbox, name, 'second');
    await sandbox.temporal.start();
    await finished();
    await operator.reports(200);
  });

  it('an abort that Temporal cannot take is said to be pending, and then acts', async () => {
    const user = new User(new Fixture(sandbox, name), { KUBECONFIG: sandbox.kubeconfig });
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'absent' };
    const spec = { workloadRef, releasePlan: { batches: [{ canaryReplicas: 1 }] } };
    await sandbox.kube.create(batchReleases, { metadata: { namespace: name, name: 'web' }, spec });
    await user.until('status release/web', /WorkloadNotFound/);
    await sandbox.temporal.stop();
    await operator.reports(503, NO_TEMPORAL);
    const { stdout, stderr } = await user.runs('abort release/web', 3);
    assert.equal(stdout, '');
    assert.match(stderr, /the abort is on record, and pending\. Temporal has not taken/);
    assert.match(await user.read('status release/web'), /Pending +the abort\. Temporal has not taken/);
    await sandbox.temporal.start();
    assert.doesNotMatch(await user.until('status release/web', /Aborted/), /Pending/);
    await operator.reports(200);
  });

  it('names the API server while it is down, and then carries on', async () => {
    await sandbox.apiServer.stop();
    assert.doesNotMatch(await operator.reports(503, NO_API_SERVER), NO_TEMPORAL);
    await sandbox.apiServer.start();
    await operator.reports(200);
    await (await submit(sandbox, name, 'third')).finished();
  });

  it('exits with 0 on SIGTERM while both are down', async () => {
    await Promise.all([sandbox.temporal.stop(), sandbox.apiServer.stop()]);
    await operator.reports(503, NO_TEMPORAL, NO_API_SERVER);
    await operator.stop();
    assert.equal(await operator.exited, 0, operator.output().slice(-2000));
  });
});
