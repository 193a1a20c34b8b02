import assert from 'node:assert/strict';
import { nodes } from '../../../src/api/core/objects.js';
import type { Finding } from '../../../src/cli/doctor/check.js';
import { exampleDeployment, type Scenario } from './examples.js';

export function doctor(scenario: Scenario): void {
  scenario(
    'doctor passes what works, skips a kind that is not installed, and names a node with no agent',
    async (user, fixture) => {
      const { kube } = fixture.sandbox;
      const [node] = await fixture.sandbox.apply([
        { apiVersion: 'v1', kind: 'Node', metadata: { name: 'a-bare-node' }, spec: { unschedulable: true } },
      ]);
      const { code, stdout } = await user
        .run('doctor --installation looking -o json')
        .finally(() => kube.delete(nodes, node!.metadata));
      const findings = JSON.parse(stdout) as Finding[];
      const said = findings.map(({ check, result, message }) => `${check} ${result} ${message}`).join('\n');
      for (const check of ['API server', 'CRDs', 'Operator', 'Permissions', 'Temporal', 'Rivals'])
        assert.match(said, new RegExp(`^${check} ok`, 'm'));
      assert.match(said, /^Temporal ok task queue looking-\S+ has 1 poller/m);
      assert.match(said, /^CRDs skipped not installed: .*OpsRequest\.legacy/m);
      const failures = findings.filter(({ result }) => result === 'failed');
      assert.equal(failures.length, 1, said);
      assert.match(
        `${failures[0]!.message} ${failures[0]!.fix!}`,
        /no agent is ready on a-bare-node.*DaemonSet/,
      );
      assert.equal(code, 1);
    },
  );

  scenario('doctor gives the fix for a missing operator and for a wrong Temporal namespace', async (user) => {
    const { code, stdout } = await user.run('doctor --installation nobody', {
      TEMPORAL_NAMESPACE: 'absent',
    });
    assert.match(stdout, /^FAIL Operator +no operator has ever led.*\n +Fix: Install Sandglass/m);
    for (const check of ['Permissions', 'Agents', 'Rivals'])
      assert.match(stdout, new RegExp(`^- +${check} +not checked`, 'm'));
    assert.match(stdout, /^FAIL Temporal +cannot use Temporal.*absent.*\n +Fix: .*TEMPORAL_/m);
    assert.equal(code, 1);
  });

  scenario(
    'doctor --uninstall lists a hold and a finalizer, each with its way out',
    async (user, fixture) => {
      await exampleDeployment(fixture, 'held');
      await user.read('release deployment/held --image app=busybox:1.37 --manual --wait=false');
      const { code, stdout } = await user.run('doctor --uninstall');
      assert.match(
        stdout,
        /Deployment looking\/held is held by release held-.*\n.*sandglass unstick -n looking deployment\/held/,
      );
      assert.match(
        stdout,
        /BatchRelease looking\/held-\S+ has the finalizer .*\n.*Let it end first[^]*kubectl delete -n looking batchrelease\/held-/,
      );
      assert.equal(code, 1);
    },
  );
}
