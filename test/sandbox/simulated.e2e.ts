import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { Client, Connection } from '@temporalio/client';
import { pods } from '../../src/api/core/objects.js';
import { KubeClient } from '../../src/kube/client.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { isReady, podManifest, podWhen, processesMentioning } from './helpers.js';
import { describeSimulatedCri } from './simulated-cri.js';
import { describeSimulatedPods } from './simulated-pods.js';

const WIDGETS = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }]
---
---
{ apiVersion: example.com/v1, kind: Widget, metadata: { name: first } }
`;

describe('sandbox with simulated nodes', () => {
  let sandbox: Sandbox;
  before(async () => {
    sandbox = await startSandbox();
  });
  after(async () => {
    await sandbox.stop();
    assert.ok(!existsSync(sandbox.directory));
    assert.deepEqual(processesMentioning(sandbox.directory), []);
  });

  describeSimulatedPods(() => sandbox);
  describeSimulatedCri(() => sandbox);

  it('applies a CRD and its objects together, and names a kind that it lacks', async () => {
    await sandbox.createNamespace('shop');
    const [, widget] = await sandbox.apply(WIDGETS, 'shop');
    assert.equal(widget?.metadata.namespace, 'shop');
    const gadget = { apiVersion: 'example.org/v1', kind: 'Gadget', metadata: { name: 'first' } };
    await assert.rejects(sandbox.apply([gadget]), /does not serve Gadget of example.org\/v1/);
  });

  it('gives a service account only its own rights', async () => {
    const kube = await KubeClient.connect({ kubeconfig: await sandbox.kubeconfigFor('default', 'default') });
    await assert.rejects(kube.list(pods), /system:serviceaccount:default:default" cannot list/);
    kube.close();
  });

  it('brings the API server and Temporal back with their data', async () => {
    const { apiServer, temporal, kube } = sandbox;
    const withTemporal = async <T>(use: (client: Client) => Promise<T>): Promise<T> => {
      const connection = await Connection.connect({ address: temporal.address });
      return use(new Client({ connection })).finally(() => connection.close());
    };
    await withTemporal(({ workflow }) => workflow.start('idle', { workflowId: 'kept', taskQueue: 'none' }));
    await sandbox.apply([podManifest('kept', {}, { unready: 'true' })]);

    await Promise.all([apiServer.stop(), temporal.stop()]);
    await assert.rejects(kube.list(pods), /unreachable/);
    await Promise.all([apiServer.start(), temporal.start()]);

    const { status } = await withTemporal(({ workflow }) => workflow.getHandle('kept').describe());
    assert.equal(status.name, 'RUNNING');
    await kube.get(pods, { namespace: 'default', name: 'kept' });
    await sandbox.apply([podManifest('kept')]);
    await podWhen(sandbox, 'kept', isReady);
  });
});
