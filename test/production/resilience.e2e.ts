import assert from 'node:assert/strict';
import { batchReleases } from '../../src/api/batch-release/wire.js';
import { retryOnConflict } from '../../src/kube/errors.js';
import { leases } from '../../src/kube/lease.js';
import type { Sandbox, SandboxProcess } from '../../src/sandbox/sandbox.js';
import { startAgent, SYSTEM_NAMESPACE } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { eventOn, spawnReplica, submit } from '../operator/helpers.js';
import { startApiProxy } from '../support/api-proxy.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { ON_ANY_PORT, probesUrlOf } from '../support/probes.js';
import { reaches } from './helpers.js';

const RBAC = 'rbac.authorization.k8s.io';

describe('when something is taken away', () => {
  const test = concurrently();
  const programs: SandboxProcess[] = [];
  let sandbox: Sandbox;

  before(async () => {
    sandbox = await simulatedCluster();
  });
  after(() => Promise.all(programs.map((program) => program.stop())));

  test('a watch that is forbidden shows on the requests that need it, and other kinds carry on', async () => {
    const name = 'unwatched';
    const metadata = { name };
    const role = (...apps: string[]) => ({
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRole',
      metadata,
      rules: [
        {
          apiGroups: [
            '',
            'autoscaling',
            'apps.kruise.io',
            'rollouts.kruise.io',
            'sandglass.dev',
            'coordination.k8s.io',
            'admissionregistration.k8s.io',
          ],
          resources: ['*'],
          verbs: ['get', 'list', 'watch', 'create', 'patch'],
        },
        {
          apiGroups: ['apps'],
          resources: ['deployments', 'statefulsets', 'daemonsets', ...apps],
          verbs: ['get', 'list', 'watch'],
        },
      ],
    });
    await sandbox.createNamespace(name);
    await sandbox.apply([
      role(),
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleBinding',
        metadata,
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
        subjects: [{ kind: 'ServiceAccount', namespace: name, name: 'default' }],
      },
    ]);
    const operator = await spawnReplica(sandbox, name, {
      args: ['--kinds', 'ContainerRecreateRequest,BatchRelease'],
      env: { KUBECONFIG: await sandbox.kubeconfigFor(name, 'default') },
    });
    programs.push(operator);
    const release = await sandbox.kube.create(batchReleases, {
      metadata: { namespace: name, name },
      spec: {
        workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
        releasePlan: { batches: [{ canaryReplicas: 1 }] },
      },
    });
    const { type, message = '' } = await eventOn(sandbox, release, 'Blocked');
    assert.equal(type, 'Warning');
    assert.match(message, /cannot list resource "replicasets"/);
    assert.match(operator.output(), /cannot list resource \\"replicasets\\"/);
    await (await submit(sandbox, name, 'unaffected')).finished();
    await sandbox.apply([role('replicasets')]);
    await operator.reports(200);
  });

  test('a replica stops watching when it cannot renew the Lease, and when another holds it', async () => {
    const name = 'deposed';
    await sandbox.createNamespace(name);
    const proxy = await startApiProxy(sandbox, 'sandglass-operator');
    const operator = await spawnReplica(sandbox, name, {
      args: ['--kinds', 'ContainerRecreateRequest', '--lease-duration', '5s'],
      env: { KUBECONFIG: proxy.kubeconfig },
    });
    const hold = (holderIdentity: string | null) =>
      retryOnConflict(async () => {
        const lease = await sandbox.kube.get(leases, { namespace: SYSTEM_NAMESPACE, name: `${name}-test` });
        await sandbox.kube.patch(leases, lease, { spec: { holderIdentity, leaseDurationSeconds: 3600 } });
      });
    try {
      await operator.reports(200);
      await reaches(operator, 'sandglass_leader', 1);
      proxy.faults.add(({ path }) => (path.includes('/leases/') ? 503 : undefined));
      await reaches(operator, 'sandglass_leader', 0);
      proxy.faults.clear();
      await reaches(operator, 'sandglass_leader', 1);

      await hold('another');
      await reaches(operator, 'sandglass_leader', 0);
      const { request, read, finished } = await submit(sandbox, name, 'unseen');
      // Its own reads of the Lease measure the time in which a watcher would have acted.
      const calls: string[] = [];
      proxy.faults.add(({ path }) => void calls.push(path));
      await waitFor('three reads of the Lease', () => calls.length >= 3);
      assert.deepEqual(
        calls.filter((path) => !path.includes('/leases/')),
        [],
      );
      assert.deepEqual(await read(), request);
      await hold(null);
      await finished();
    } finally {
      await operator.stop();
      await proxy.stop();
    }
  });

  test('an agent is unhealthy once its runtime stops answering', async () => {
    const node = await sandbox.addSimulatedNode('silenced');
    try {
      const agent = await startAgent(sandbox, node, { args: ON_ANY_PORT });
      programs.push(agent);
      assert.equal((await fetch(`${probesUrlOf(agent)}/healthz`)).status, 200);
      await node.stop();
      const response = await fetch(`${probesUrlOf(agent)}/healthz`);
      assert.equal(response.status, 500);
      assert.match(await response.text(), /the container runtime does not answer/);
    } finally {
      await sandbox.removeSimulatedNode(node.name);
    }
  });
});
