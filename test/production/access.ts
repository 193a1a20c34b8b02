import assert from 'node:assert/strict';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { ON_BEHALF_OF } from '../../src/api/core/audit.js';
import { ownedBy } from '../../src/api/core/meta.js';
import { imageNamespaces } from '../../src/api/image-namespace/wire.js';
import {
  POLICY_LABEL,
  releasePolicies,
  type ReleasePolicy,
  type Spec,
} from '../../src/api/release-policy/wire.js';
import { accessMarks } from '../../src/domain/release-policy/access.js';
import type { Test } from '../support/concurrently.js';
import { passes } from '../support/eventually.js';
import { uniqueName } from '../support/fixture.js';
import { type Name, PEOPLE, type Team, whoMay, workloadRef } from './team.js';

const BOTH = { requireVerbs: true, denyRequester: true };

export function access(test: Test, teamOf: () => Team): void {
  const policyWith = (rules: Spec['access']): Promise<ReleasePolicy> =>
    teamOf().create('deployer', releasePolicies, {
      workloadRef: workloadRef(uniqueName('web')),
      batches: [1],
      access: rules,
    });
  const releaseOf = ({ metadata, spec }: ReleasePolicy, author: Name) =>
    teamOf().release(
      'operator',
      {
        labels: { [POLICY_LABEL]: metadata.name },
        ownerReferences: [ownedBy(releasePolicies, metadata)],
        annotations: {
          ...accessMarks(spec),
          [Control.soak]: '1h',
          [Control.traffic]: '{ service: web, routes: [{ name: web }] }',
          [ON_BEHALF_OF]: teamOf().members[author].username,
        },
      },
      spec.workloadRef.name,
    );

  const cases: [rules: Spec['access'], author: Name, approve: string, override: string][] = [
    [undefined, 'deployer', 'deployer approver oncall owner', 'deployer approver oncall owner'],
    [{ requireVerbs: true }, 'oncall', 'approver oncall owner', 'oncall owner'],
    [{ denyRequester: true }, 'owner', 'deployer approver oncall', 'deployer approver oncall'],
    [BOTH, 'oncall', 'approver owner', 'owner'],
  ];
  for (const [rules, author, approve, override] of cases)
    test(`with access ${JSON.stringify(rules)}, lets ${approve} approve a template of ${author}, ${override} override, and any editor stop it`, async () => {
      const team = teamOf();
      const policy = await policyWith(rules);
      const release = await releaseOf(policy, author);
      const setting = (key: string) =>
        whoMay((who) => team.annotate(who, batchReleases, release, { [key]: who }));
      assert.equal(await setting(Control.approved), approve);
      assert.equal(await setting(Control.promoteNow), override);
      for (const key of [Control.abort, Control.paused, Control.retry, Control.undo, 'note'])
        assert.equal(await setting(key), 'deployer approver oncall owner', key);
      assert.equal(
        await whoMay((who) => team.annotate(who, releasePolicies, policy, { [Control.undo]: who })),
        'deployer oncall owner',
      );
    });

  test('grants a verb for one policy by its name', async () => {
    const team = teamOf();
    const [own, other] = await Promise.all([policyWith(BOTH), policyWith(BOTH)]);
    const apiGroup = 'rbac.authorization.k8s.io';
    const metadata = { namespace: team.namespace, name: 'by-name' };
    const rule = {
      apiGroups: ['sandglass.dev'],
      resources: ['releasepolicies'],
      resourceNames: [own.metadata.name],
      verbs: ['approve'],
    };
    await team.sandbox.apply([
      { apiVersion: `${apiGroup}/v1`, kind: 'Role', metadata, rules: [rule] },
      {
        apiVersion: `${apiGroup}/v1`,
        kind: 'RoleBinding',
        metadata,
        roleRef: { apiGroup, kind: 'Role', name: metadata.name },
        subjects: [{ kind: 'ServiceAccount', namespace: team.namespace, name: 'deployer' }],
      },
    ]);
    const approve = async (policy: ReleasePolicy) =>
      team.annotate('deployer', batchReleases, await releaseOf(policy, 'owner'), {
        [Control.approved]: 'a/0:1',
      });
    await passes('the right to hold', () => approve(own));
    await assert.rejects(
      approve(other),
      new RegExp(`takes the verb approve on releasepolicies/${other.metadata.name}`),
    );
  });

  test("leaves a guarded release's terms to the operator", async () => {
    const team = teamOf();
    const release = await releaseOf(await policyWith(BOTH), 'deployer');
    const keys = [
      Control.approveAfter,
      Control.checks,
      Control.revision,
      Control.smokeTests,
      'rollouts.kruise.io/rollback-in-batch',
    ];
    const patches = [
      ...keys.map((key) => ({ metadata: { annotations: { [key]: '1' } } })),
      ...[Control.access, Control.soak, Control.traffic].map((key) => ({
        metadata: { annotations: { [key]: null } },
      })),
      { metadata: { labels: { [POLICY_LABEL]: 'another' } } },
      { metadata: { ownerReferences: null } },
      { spec: { releasePlan: { batchPartition: null } } },
    ];
    for (const patch of patches)
      await assert.rejects(
        team.patch('owner', batchReleases, release, patch),
        /Edit that instead/,
        JSON.stringify(patch),
      );
    await team.annotate('operator', batchReleases, release, {
      [Control.soak]: '1s',
      [Control.promoteNow]: 'a/0',
    });
  });

  for (const rules of [{ requireVerbs: true }, { denyRequester: true }])
    test(`takes override to change or delete a policy with ${JSON.stringify(rules)}, or to release around it`, async () => {
      const team = teamOf();
      const policy = await policyWith(rules);
      const { name } = policy.spec.workloadRef;
      await passes('admission to know the policy', () =>
        assert.rejects(team.release('deployer', {}, name), /a release of your own/),
      );
      assert.equal(await whoMay((who) => team.release(who, {}, name)), 'oncall owner');
      const ownerReferences = [{ ...ownedBy(releasePolicies, policy.metadata), blockOwnerDeletion: false }];
      const standalone = await team.release('deployer');
      for (const patch of [
        { metadata: { ownerReferences } },
        { spec: { workloadRef: { name, kind: ' deployment' } } },
      ])
        await assert.rejects(
          team.patch('deployer', batchReleases, standalone, patch),
          /a release of your own/,
        );

      const manifest = {
        metadata: { namespace: team.namespace, name: policy.metadata.name },
        spec: policy.spec,
      };
      const applied = await team.members.deployer.kube.apply(releasePolicies, manifest, 'helm');
      assert.ok(applied.metadata.generation! > policy.metadata.generation!);
      const edit = (who: Name, spec: object) => team.patch(who, releasePolicies, policy, { spec });
      assert.equal(await whoMay((who) => edit(who, { soak: `${PEOPLE.indexOf(who) + 1}s` })), 'oncall owner');
      await assert.rejects(edit('deployer', { access: null }), /takes the verb override/);
      await assert.rejects(
        team.members.deployer.kube.delete(releasePolicies, policy.metadata),
        /takes the verb override/,
      );
      await team.members.oncall.kube.delete(releasePolicies, policy.metadata);
    });

  test('lends no role the registry, and lets only editors make requests', async () => {
    const team = teamOf();
    assert.equal(await whoMay((who) => team.create(who, imageNamespaces, {})), '');
    assert.equal(await whoMay((who) => team.release(who)), 'deployer oncall owner');
    assert.equal(
      await whoMay((who) => team.members[who].kube.list(imageNamespaces, { namespace: team.namespace })),
      PEOPLE.join(' '),
    );
    assert.equal(
      await whoMay((who) => team.members[who].kube.list(batchReleases, { namespace: 'default' })),
      '',
    );
  });
}
