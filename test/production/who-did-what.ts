import assert from 'node:assert/strict';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import { deployments } from '../../src/api/core/apps.js';
import { REASON } from '../../src/api/core/audit.js';
import { releasePolicies } from '../../src/api/release-policy/wire.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import type { Finding } from '../../src/cli/doctor/check.js';
import type { Entry } from '../../src/cli/history/entries.js';
import { readState } from '../../src/domain/batch-release/status.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { startOperator } from '../../src/sandbox/sandglass.js';
import { sandglass } from '../cli/run.js';
import type { Test } from '../support/concurrently.js';
import { eventually, PATIENCE_MS } from '../support/eventually.js';
import { addMember } from '../support/teams.js';
import { Team, workloadRef } from './team.js';

/** Temporal refuses these users. */
function run({ sandbox, namespace }: Team, KUBECONFIG: string, line: string) {
  const env = { KUBECONFIG, TEMPORAL_ADDRESS: sandbox.temporal.address, TEMPORAL_NAMESPACE: 'absent' };
  return sandglass([...line.split(' '), '-n', namespace], env, PATIENCE_MS);
}

export function whoDidWhat(test: Test, teamOf: () => Team): void {
  test('shows a viewer with no Temporal the person behind each request and action, and what doctor could not check', async () => {
    const { sandbox } = teamOf();
    const team = await Team.open(sandbox, 'served');
    const { namespace, members } = team;
    const operator = await startOperator(sandbox, {
      args: ['--installation', namespace, '--namespaces', namespace],
    });
    try {
      const labels = { app: 'web' };
      const ship = (image: string, cause: string) =>
        members.oncall.kube.apply(
          deployments,
          {
            metadata: { namespace, name: 'web', annotations: { 'kubernetes.io/change-cause': cause } },
            spec: {
              replicas: 2,
              selector: { matchLabels: labels },
              template: { metadata: { labels }, spec: { containers: [{ name: 'app', image }] } },
            },
          },
          'git',
        );
      await ship('busybox:1.36', 'first');
      const access = { requireVerbs: true, denyRequester: true };
      const spec = { workloadRef: workloadRef('web'), batches: [1, '100%'], approveAfter: [1], access };
      const policy = await team.create('deployer', releasePolicies, spec, { name: 'web' });
      await eventually(
        'the policy',
        async () =>
          currentCondition(await sandbox.kube.get(releasePolicies, policy.metadata))?.reason === 'UpToDate',
      );

      const restart = await team.create(
        'deployer',
        workloadRestarts,
        { workloadRef: spec.workloadRef },
        { name: 'rotate', annotations: { [REASON]: 'a new key' } },
      );
      const child = await eventually(
        'its first request',
        async () => (await sandbox.kube.list(containerRecreateRequests, { namespace }))[0],
      );
      const historyOf = async (target: string): Promise<string[]> => {
        const { stdout, stderr } = await run(team, members.viewer.kubeconfig, `history ${target} -o json`);
        assert.match(stderr, /^Requests that have been deleted are left out: [^\n]+\n$/);
        return (JSON.parse(stdout) as Entry[]).map(
          ({ action, requestedBy = '', isVerified, change = '', reason = '' }) =>
            [action, requestedBy.split(':').at(-1), isVerified, /busybox.*/.exec(change)?.[0], reason].join(
              '|',
            ),
        );
      };
      assert.deepEqual(await historyOf(`pod/${child.spec!.podName}`), ['start|deployer|true||a new key']);
      await members.deployer.kube.delete(workloadRestarts, restart.metadata);

      await ship('busybox:1.37', 'faster');
      const release = await eventually('the first batch', async () =>
        (await sandbox.kube.list(batchReleases, { namespace })).find(
          (each) => readState(each).batchState === 'Ready',
        ),
      );
      const promote = `promote release/${release.metadata.name}`;
      assert.match((await run(team, members.oncall.kubeconfig, promote)).stderr, /you changed this template/);
      await team.annotate('deployer', batchReleases, release, { [Control.paused]: 'true' });
      assert.equal((await run(team, members.approver.kubeconfig, promote)).code, 0);
      assert.deepEqual(await historyOf('deployment/web'), [
        'start|oncall|true|busybox:1.36 → busybox:1.37|faster',
        'pause|deployer|true||',
        'promote|approver|true||',
      ]);

      const { code, stdout } = await run(team, members.viewer.kubeconfig, 'doctor -o json');
      const said = (JSON.parse(stdout) as Finding[])
        .map(({ check, result, message }) => `${check} ${result} ${message}`)
        .join('\n');
      assert.match(said, /^Access ok .* served\/web$/m);
      assert.match(said, /^Not checked skipped Operator, Permissions, Temporal\b/m);
      assert.equal(code, 0, said);
    } finally {
      await operator.stop();
      team.close();
    }
  });

  test('tells what is forbidden from what is not there', async () => {
    const team = teamOf();
    await team.release('deployer', {}, 'basket');
    const stranger = await addMember(team.sandbox, team.namespace, 'stranger', []);
    for (const command of ['status', 'history'])
      assert.match(
        (await run(team, stranger, `${command} deployment/basket`)).stderr,
        /^sandglass: cannot .*: you may not list batchreleases, workloadrestarts in namespace shop\n$/,
      );
    assert.match(
      (await run(team, team.members.viewer.kubeconfig, 'status deployment/baskte')).stderr,
      /\(did you mean basket\?\)/,
    );
  });
}
