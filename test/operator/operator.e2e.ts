import assert from 'node:assert/strict';
import { status as grpc } from '@grpc/grpc-js';
import { Client, Connection } from '@temporalio/client';
import { leases } from '../../src/kube/lease.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { type StartOptions, SYSTEM_NAMESPACE } from '../../src/sandbox/sandglass.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { eventually } from '../support/eventually.js';
import { sandglass } from '../cli/run.js';
import { denyingProxy } from './denying-proxy.js';
import { eventOn, LONG_LEASE, type Replica, spawnReplica, submit } from './helpers.js';

describe('the operator', () => {
  const test = concurrently(12);
  const served = 'operator';
  const taskQueue = `${served}-test`;
  const staysOpen = { ttlSecondsAfterFinished: 3600 };
  const replicas: Replica[] = [];
  let sandbox: Sandbox;
  let temporal: Client;
  let operator: Replica;

  async function start(name: string, options?: StartOptions) {
    await sandbox.createNamespace(name);
    const replica = await spawnReplica(sandbox, name, options);
    replicas.push(replica);
    await replica.reports(200);
    return replica;
  }

  const runAfter = (workflowId: string, earlier?: string) =>
    eventually('a new run', async () => {
      const run = await temporal.workflow.getHandle(workflowId).describe();
      return run.runId !== earlier && run.status.name === 'RUNNING' && run;
    });

  before(async () => {
    sandbox = await simulatedCluster();
    temporal = new Client({ connection: await Connection.connect({ address: sandbox.temporal.address }) });
    operator = await start(served, { args: ['--resync-interval', '1s', ...LONG_LEASE] });
  });

  after(async () => {
    await Promise.all(replicas.map((replica) => replica.stop()));
    await temporal.connection.close();
  });

  test('serves its health and its metrics', async () => {
    await (await submit(sandbox, served, 'counted')).finished();
    assert.deepEqual(await operator.get('/healthz'), { status: 200, body: 'ok\n' });
    assert.equal((await operator.get('/other')).status, 404);
    const { body } = await operator.get('/metrics');
    assert.match(body, /^sandglass_leader 1$/m);
    assert.match(
      body,
      /^sandglass_signals_total\{kind="ContainerRecreateRequest",result="delivered"\} [1-9]/m,
    );
    assert.match(body, /^sandglass_watch_silence_seconds\{api_version="v1",resource="pods"\} \d/m);
  });

  test('announces a run with its workflow ID and a link to its timeline', async () => {
    const { request, workflowId } = await submit(sandbox, served, 'announced', staysOpen);
    const { message = '' } = await eventOn(sandbox, request, 'Started');
    const { runId } = await runAfter(workflowId);
    const link = `${sandbox.temporal.uiUrl}/namespaces/default/workflows/${encodeURIComponent(workflowId)}/${runId}/timeline?`;
    assert.ok(message.startsWith(`Running as workflow ${workflowId}. Timeline: ${link}`), message);
  });

  test('lets each search attribute find a workflow', async () => {
    const { workflowId, ref } = await submit(sandbox, served, 'found');
    const values = {
      Cluster: 'test',
      Kind: ref.kind,
      Namespace: served,
      Name: 'found',
      Target: 'Pod/pod-of-found',
      Phase: 'Completed',
      Outcome: 'Failed',
    };
    for (const [name, value] of Object.entries(values)) {
      const query = `WorkflowId = '${workflowId}' AND Sandglass${name} = '${value}'`;
      await eventually(query, async () => (await temporal.workflow.count(query)).count > 0);
    }
  });

  test('warns of a misspelt annotation', async () => {
    const { request } = await submit(sandbox, served, 'misspelt', {}, { 'sandglass.dev/nugded': 'x' });
    const { type, message = '' } = await eventOn(sandbox, request, 'UnknownAnnotation');
    assert.equal(type, 'Warning');
    assert.match(message, /sandglass\.dev\/nugded/);
  });

  test('restarts a terminated run', async () => {
    const { workflowId, finished } = await submit(sandbox, served, 'terminated', staysOpen);
    await finished();
    const { runId } = await runAfter(workflowId);
    await temporal.workflow.getHandle(workflowId, runId).terminate();
    await runAfter(workflowId, runId);
  });

  test('replaces a run whose tasks keep failing', async () => {
    const { workflowId, finished } = await submit(sandbox, served, 'stuck', staysOpen);
    await finished();
    const { firstExecutionRunId } = await temporal.workflow.start('fromALaterVersion', {
      workflowId,
      taskQueue,
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
      workflowTaskTimeout: '1s',
    });
    assert.equal((await runAfter(workflowId, firstExecutionRunId)).type, 'containerRecreateRequest');
    assert.match((await operator.get('/metrics')).body, /^sandglass_runs_replaced_total\{.*\} 1$/m);
  });

  test('ends a run for a namespace that it does not serve, without writing', async () => {
    await sandbox.createNamespace('unserved');
    const { request, ref, workflowId, read } = await submit(sandbox, 'unserved', 'ignored');
    await temporal.workflow.execute('containerRecreateRequest', { workflowId, taskQueue, args: [ref] });
    assert.deepEqual(await read(), request);
  });

  test('has one leader among two replicas, which hands over and exits with 0 on SIGTERM', async () => {
    const pair = await Promise.all([
      start('replicas', { args: LONG_LEASE }),
      start('replicas', { args: LONG_LEASE }),
    ]);
    const leads = async (replica: Replica) =>
      /^sandglass_leader 1$/m.test((await replica.get('/metrics')).body);
    const leading = await Promise.all(pair.map(leads));
    assert.deepEqual(leading.toSorted(), [false, true]);
    const [leader, standby] = leading[0] ? pair : [pair[1], pair[0]];
    await leader.stop();
    assert.equal(await leader.exited, 0);
    await (await submit(sandbox, 'replicas', 'after')).finished();
    assert.equal(await leads(standby), true);
    await standby.stop();
    const { spec } = await sandbox.kube.get(leases, { namespace: SYSTEM_NAMESPACE, name: 'replicas-test' });
    assert.equal(spec?.holderIdentity, undefined);
  });

  test('warns once, and works, when it may not register search attributes', async () => {
    const proxy = await denyingProxy(sandbox.temporal.address, /OperatorService|CountWorkflowExecutions/);
    try {
      const replica = await start('unsearchable', { env: { TEMPORAL_ADDRESS: proxy.address } });
      for (const name of ['first', 'second']) await (await submit(sandbox, 'unsearchable', name)).finished();
      await replica.stop();
      assert.equal(replica.output().match(/working without search attributes/g)?.length, 1);
    } finally {
      proxy.close();
    }
  });

  test("serves requests, and shows their timelines, while Temporal's visibility store is down", async () => {
    const name = 'invisible';
    const visibility = /OperatorService|(Count|List)WorkflowExecutions/;
    const proxy = await denyingProxy(sandbox.temporal.address, visibility, grpc.UNAVAILABLE);
    try {
      const env = { TEMPORAL_ADDRESS: proxy.address };
      const typing = (line: string) =>
        sandglass([...line.split(' '), '-n', name], { ...env, KUBECONFIG: sandbox.kubeconfig });
      const replica = await start(name, { env });
      await (await submit(sandbox, name, 'first')).finished();
      await replica.stop();
      assert.equal(replica.output().match(/without search attributes until/g)?.length, 1);

      const [timeline, history] = await Promise.all([
        typing('timeline crr/first'),
        typing('history pod/web'),
      ]);
      assert.equal(timeline.code, 0, timeline.stderr);
      assert.match(timeline.stdout, /Earlier runs may be missing.*denied/);
      assert.match(history.stderr, /cannot search Temporal: its visibility store .*denied/);
    } finally {
      proxy.close();
    }
  });

  test('says that its Temporal namespace is missing, and leaks no worker that would block its exit', async () => {
    const replica = await spawnReplica(sandbox, 'misplaced', { env: { TEMPORAL_NAMESPACE: 'absent' } });
    replicas.push(replica);
    await replica.reports(
      503,
      /Temporal at \S+ refuses namespace absent: .*not found/,
      /worker is not polling: /,
    );
    await replica.stop();
    assert.equal(await replica.exited, 0);
  });

  test('shows a missing permission on the object, and carries on once it is granted', async () => {
    const name = 'limited';
    const metadata = { namespace: name, name };
    const apiVersion = 'rbac.authorization.k8s.io/v1';
    const role = (...more: string[]) => ({
      apiVersion,
      kind: 'ClusterRole',
      metadata,
      rules: [
        {
          apiGroups: ['', 'apps.kruise.io', 'coordination.k8s.io'],
          resources: ['pods', 'events', 'leases', 'containerrecreaterequests', ...more],
          verbs: ['get', 'list', 'watch', 'create', 'patch'],
        },
      ],
    });
    await sandbox.createNamespace(name);
    await sandbox.apply([
      role(),
      {
        apiVersion,
        kind: 'RoleBinding',
        metadata,
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
        subjects: [{ kind: 'ServiceAccount', namespace: name, name: 'default' }],
      },
    ]);
    const env = { KUBECONFIG: await sandbox.kubeconfigFor(name, 'default') };
    await start(name, { args: ['--kinds', 'ContainerRecreateRequest'], env });
    const { request, finished } = await submit(sandbox, name, 'blocked');
    assert.match(
      (await eventOn(sandbox, request, 'Blocked')).message ?? '',
      /cannot patch resource "containerrecreaterequests\/status"/,
    );
    await sandbox.apply([role('containerrecreaterequests/status')]);
    await finished();
  });
});
