import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import { TAKES_EFFECT_MS } from '../../src/api/core/admission.js';
import { jobs, pods, secrets } from '../../src/api/core/objects.js';
import { opsRequests } from '../../src/api/ops-request/wire.js';
import { releasePolicies } from '../../src/api/release-policy/wire.js';
import { staticPodMonitors } from '../../src/api/static-pods/wire.js';
import type { Finding } from '../../src/cli/doctor/check.js';
import type { Rule } from '../../src/kinds/access.js';
import { loadCrds } from '../../src/kinds/descriptor.js';
import { DESCRIPTORS } from '../../src/kinds/index.js';
import { POLICIES } from '../../src/kinds/roles.js';
import { installCrd } from '../../src/operator/install-crd.js';
import { connect } from '../../src/sandbox/cluster/access.js';
import { findProgram, type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { packageFile, startOperator, SYSTEM_NAMESPACE } from '../../src/sandbox/sandglass.js';
import { User } from '../cli/user.js';
import type { TestCluster } from '../ops-request/fixture/cluster.js';
import { OpsFixture } from '../ops-request/fixture/fixture.js';
import { type StandIn, standInOn } from '../ops-request/fixture/stand-in.js';
import { define, endTask, job, run } from '../ops-request/scenarios/custom.js';
import { SINGLE } from '../ops-request/scenarios/helpers.js';
import { podFor } from '../production/helpers.js';
import { createRunbook, createTemplate, TestRun } from '../runbook/fixture.js';
import { installOpenShift } from '../static-pods/openshift-fixture.js';
import { eventually, passes } from '../support/eventually.js';
import { type Manifest, render } from './manifests.js';
import { run as runProgram } from './support.js';

const GUARD = 'sandglass-tasks-need-pod-rights';
const roles = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', plural: 'roles', namespaced: true };
const VALUES = [
  'namespaces={team,second}',
  'kubeblocks.dialects={current}',
  'kubeblocks.allowTasks=true',
  'allowReferences={team:kb-system}',
  'traffic.enabled=true',
  'crds.apply=false',
];

// In a sandbox of its own, since the shared one grants every right and has the guard.
describe("an operator with the chart's rights for two namespaces", function () {
  // Each test goes on from where the one before it ended.
  this.bail(true);
  let sandbox: Sandbox | undefined;
  let fixture: OpsFixture<StandIn>;
  let db: TestCluster;
  let policies: Manifest[];
  let taskRoles: Manifest[];
  let installedAt: number;

  async function doctor(...checks: string[]): Promise<string[]> {
    const { stdout } = await new User(fixture).run('doctor -o json');
    return (JSON.parse(stdout) as Finding[])
      .filter(({ check }) => checks.includes(check))
      .map(({ result, message }) => `${result} ${message}`);
  }

  before(async () => {
    sandbox = await startSandbox({ simulatedNodes: 1 });
    const { kube } = sandbox;
    const manifests = await render(VALUES, ['--kube-version=1.34.3']);
    policies = manifests.filter(({ kind }) => kind.includes('AdmissionPolicy'));
    taskRoles = manifests.filter(({ kind, metadata }) => kind === 'Role' && metadata.name.endsWith('-tasks'));
    await Promise.all((await loadCrds(DESCRIPTORS)).map((crd) => installCrd(kube, crd)));
    fixture = await new OpsFixture(await standInOn(sandbox), 'team').open();
    for (const name of [SYSTEM_NAMESPACE, 'second', 'kb-system', 'other'])
      await sandbox.createNamespace(name);
    await sandbox.apply([
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: 'kb-system', name: 'kubeblocks' } },
      ...manifests.filter(({ kind }) => /Role|ServiceAccount/.test(kind)),
    ]);
    const args = [
      '--namespaces',
      'team,second',
      '--kubeblocks',
      'current',
      '--allow-references',
      'team:kb-system',
      '--traffic',
      'on',
    ];
    // It is ready only once every watch is allowed.
    [db] = await Promise.all([fixture.cluster(SINGLE), startOperator(sandbox, { args })]);
  });
  after(async () => {
    await fixture.close().finally(() => fixture.backend.stop().finally(() => sandbox?.stop()));
  });

  it('may read neither the Secrets nor the pods of another namespace', async () => {
    const token = await fixture.sandbox.serviceAccountToken(SYSTEM_NAMESPACE, 'sandglass-operator');
    const kube = connect({ ...fixture.sandbox.apiServer, token }, 'test');
    fixture.defer(() => kube.close());
    assert.equal(await kube.find(secrets, { namespace: 'team', name: 'absent' }), undefined);
    await assert.rejects(kube.find(secrets, { namespace: 'other', name: 'absent' }), /forbidden/);
    await assert.rejects(kube.list(pods, { namespace: 'other' }), /forbidden/);
  });

  it('refuses a Custom request while its guard is absent, and runs nothing', async () => {
    const request = await run(db, await define(fixture, { actions: [job('first')] }));
    assert.match(await request.refused(), new RegExp(`Custom runs a pod.*${GUARD}.* is not installed`));
    assert.deepEqual(await fixture.list(jobs), []);
  });

  it('refuses a run while its guards are absent, and runs nothing', async () => {
    await createRunbook(
      fixture,
      { steps: [{ name: 'page', job: await createTemplate(fixture, 'page') }] },
      { name: 'early' },
    );
    const { message } = await (await TestRun.start(fixture, 'early')).ends('Failed', 'NotGuarded');
    assert.match(message, /sandglass-runbook-rights is not installed/);
    assert.deepEqual(await fixture.list(jobs), []);
  });

  it('is told by doctor of each policy, absent and then present', async () => {
    const count = (lines: string[], pattern: RegExp): number =>
      lines.filter((line) => pattern.test(line)).length;
    const before = await doctor('Policies');
    assert.equal(count(before, /^warning sandglass-.* is absent/), POLICIES.length, before.join('\n'));
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const spec = { workloadRef, batches: [1], access: { requireVerbs: true } };
    await fixture.kube.create(releasePolicies, { metadata: { namespace: 'other', name: 'web' }, spec });
    const said = (await doctor('Access', 'Requests')).join('\n');
    assert.match(
      said,
      /^failed spec.access of other\/web is not enforced: sandglass-release-access is absent$/m,
    );
    assert.match(said, /^failed ReleasePolicy other\/web: no running operator serves its namespace$/m);
    await fixture.sandbox.apply(policies);
    installedAt = Date.now();
    const after = await doctor('Policies');
    assert.equal(count(after, /^ok sandglass-.* is present/), POLICIES.length, after.join('\n'));
  });

  it('restarts a container, with an agent that serves the same namespaces', async () => {
    await fixture.startAgent(fixture.sandbox.nodes[0]!, { args: ['--namespaces', 'team,second'] });
    const pod = await podFor(fixture.sandbox, 'second', 'restart');
    const { metadata } = await fixture.kube.create(containerRecreateRequests, {
      metadata: { namespace: 'second', name: 'restart' },
      spec: { podName: pod.metadata.name, containers: [{ name: 'app' }] },
    });
    await fixture.until(
      containerRecreateRequests,
      metadata,
      'to succeed',
      ({ status }) => status?.containerRecreateStates?.[0]?.phase === 'Succeeded',
    );
  });

  it('writes the Events of a cluster-scoped object', async () => {
    const { metadata } = await fixture.create(staticPodMonitors, {
      metadata: { name: 'cache' },
      spec: { namespace: 'team', staticPodName: 'cache' },
    });
    await eventually('an Event', async () => (await fixture.events(metadata)).length > 0);
  });

  it("runs an exec action in KubeBlocks' namespace, now that the guard is there, and clears it away", async () => {
    const definition = await define(fixture, {
      podInfoExtractors: [{ name: 'all', podSelector: { multiPodSelectionPolicy: 'All' } }],
      actions: [{ name: 'run', exec: { podInfoExtractorName: 'all', command: ['true'] } }],
    });
    await eventually('the guard to count as in force', () => Date.now() > installedAt + TAKES_EFFECT_MS);
    const request = await run(db, definition);
    const { metadata } = await endTask(request, 'run-0-0', 'run-for', 'kb-system');
    await request.phase('Succeed');
    await request.delete();
    await eventually('its pod to go', async () => !(await fixture.find(pods, metadata)));
  });

  it('carries out a Runbook that admission has checked, and still none that came before', async () => {
    const early = await TestRun.start(fixture, 'early');
    const checked = await TestRun.start(fixture, {
      forEach: { apiVersion: 'apps.kubeblocks.io/v1', kind: 'Cluster', selector: {} },
      steps: [
        { name: 'sign-off', approval: {} },
        { name: 'page', job: 'page' },
      ],
    });
    assert.match(
      (await early.ends('Failed', 'NotGuarded')).message,
      /not yet in force when early was created/,
    );
    await checked.answer(`${db.name} · sign-off`);
    await checked.ends('Succeeded');
  });

  it('starts no task without `allowTasks`, although runbooks let it create Jobs', async () => {
    const definition = await define(fixture, { actions: [job('first')] });
    const token = await fixture.sandbox.serviceAccountToken(SYSTEM_NAMESPACE, 'sandglass-operator');
    const kube = connect({ ...fixture.sandbox.apiServer, token }, 'test');
    fixture.defer(() => kube.close());
    await fixture.kube.delete(roles, (await fixture.get(roles, 'sandglass-operator-tasks')).metadata);
    await passes('the API server to drop the rights', () =>
      assert.rejects(kube.find(secrets, { namespace: 'team', name: 'absent' }), /forbidden/),
    );
    const { metadata } = await (await run(db, definition)).read();
    assert.match(
      (await fixture.event(metadata, 'Blocked')).message ?? '',
      /cannot get resource "serviceaccounts"/,
    );
    assert.equal((await fixture.get(opsRequests, metadata)).status?.startTimestamp, undefined);
    await fixture.sandbox.apply(taskRoles);
  });

  it('passes doctor, until a Role is missing in any of its namespaces', async () => {
    assert.match((await doctor('Permissions')).join(), /^ok .* has all that its kinds need$/);
    for (const name of ['sandglass-operator', 'sandglass-operator-traffic'])
      await fixture.kube.delete(roles, (await fixture.get(roles, { namespace: 'second', name })).metadata);
    await passes('the API server to drop the rights', async () =>
      assert.match(
        (await doctor('Permissions')).join(),
        /^failed .* may not: \w+ \S+ in second.*,failed .* lacks rights to routes/,
      ),
    );
  });

  it('has `scope: Cluster` on just the rules for what is in no namespace', async () => {
    await installOpenShift(fixture.sandbox);
    const typesWhere = async (isNamespaced: boolean): Promise<string[]> => {
      const args = ['api-resources', `--namespaced=${isNamespaced}`, '--output=name'];
      const env = { HOME: fixture.sandbox.directory, KUBECONFIG: fixture.sandbox.kubeconfig };
      return (await runProgram(await findProgram('kubectl'), args, { env })).split('\n');
    };
    const [namespaced, clusterScoped] = await Promise.all([typesWhere(true), typesWhere(false)]);

    const text = await readFile(packageFile('deploy/chart/permissions.yaml'), 'utf8');
    const wrong = Object.entries(parse(text) as Record<string, Rule[]>)
      // The agent's pods are an exception.
      .flatMap(([part, rules]) => (part === 'agent' ? [] : rules))
      .flatMap(({ apiGroups, resources, scope }) =>
        apiGroups
          .flatMap((group) =>
            resources.map((resource) => [resource.split('/')[0], group].filter(Boolean).join('.')),
          )
          .filter((type) => (scope === 'Cluster' ? namespaced : clusterScoped).includes(type)),
      );
    assert.ok(clusterScoped.includes('opsdefinitions.operations.kubeblocks.io'));
    // A Role grants `get` on the Namespace that it is in, and on no other.
    assert.deepEqual(wrong, ['namespaces']);
  });
});
