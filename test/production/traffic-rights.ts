import assert from 'node:assert/strict';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { releasePolicies } from '../../src/api/release-policy/wire.js';
import { hasReason, messageOf } from '../../src/kube/errors.js';
import type { Test } from '../support/concurrently.js';
import { passes } from '../support/eventually.js';
import { uniqueName } from '../support/fixture.js';
import { type Name, type Team, workloadRef } from './team.js';

const RBAC = 'rbac.authorization.k8s.io';
const { traffic: TRAFFIC, smokeTests: SMOKE_TESTS } = Control;

const through = (...kinds: string[]) => ({
  service: 'shop',
  routes: kinds.map((kind) => ({ kind, name: 'shop' })),
});

/** The right that admission misses, if any. */
async function lacking(write: Promise<unknown>): Promise<string | undefined> {
  try {
    await write;
    return undefined;
  } catch (error) {
    const right = /you may not (\w+ \w+) in namespace/.exec(messageOf(error))?.[1];
    if (!right || !hasReason(error, 'Forbidden')) throw error;
    return right;
  }
}

/** `edit` may create Jobs, and has no right to routes. An approver may only patch releases. */
export function trafficRights(test: Test, teamOf: () => Team): void {
  const policy = (who: Name, spec: object) =>
    teamOf().create(who, releasePolicies, {
      workloadRef: workloadRef(uniqueName('web')),
      batches: [1],
      rollingStyle: 'Canary',
      ...spec,
    });
  const release = (who: Name, traffic: string) =>
    teamOf().release(who, { annotations: { [TRAFFIC]: traffic } });

  async function grant(name: Name, apiGroup: string, resource: string): Promise<void> {
    const { sandbox, namespace } = teamOf();
    const metadata = { namespace, name: `${name}-${resource}` };
    const rules = [{ apiGroups: [apiGroup], resources: [resource], verbs: ['get', 'patch'] }];
    await sandbox.apply([
      { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'RoleBinding',
        metadata,
        roleRef: { apiGroup: RBAC, kind: 'Role', name: metadata.name },
        subjects: [{ kind: 'ServiceAccount', namespace, name }],
      },
    ]);
  }

  test('takes the right to patch each kind of route that `traffic` names', async () => {
    await grant('oncall', 'gateway.networking.k8s.io', 'httproutes');
    await passes('the right to hold', () => policy('oncall', { traffic: through('HTTPRoute') }));
    const cases: [who: Name, kinds: string[], right?: string][] = [
      ['deployer', ['HTTPRoute'], 'patch httproutes'],
      ['oncall', ['GRPCRoute'], 'patch grpcroutes'],
      ['oncall', ['HTTPRoute']],
      ['oncall', ['HTTPRoute', 'GRPCRoute'], 'patch grpcroutes'],
      ['operator', ['HTTPRoute', 'GRPCRoute']],
    ];
    for (const [who, kinds, right] of cases) {
      const traffic = through(...kinds);
      assert.equal(await lacking(release(who, JSON.stringify(traffic))), right, `${who} ${kinds.join()}`);
      if (who !== 'operator') assert.equal(await lacking(policy(who, { traffic })), right);
    }
    const unstated = { service: 'shop', routes: [{ name: 'shop' }] };
    assert.equal(await lacking(policy('deployer', { traffic: unstated })), 'patch httproutes');
    assert.equal(await lacking(release('deployer', JSON.stringify(unstated))), 'patch httproutes');
    assert.equal(await lacking(policy('deployer', { traffic: through('GRPCRoute') })), 'patch grpcroutes');
    for (const kind of ['grpcroute', String.raw`"\x47RPCRoute"`, '!!binary R1JQQ1JvdXRl'])
      assert.equal(await lacking(release('oncall', `routes: [{ kind: ${kind} }]`)), 'patch grpcroutes', kind);
  });

  test('takes rights to set or change `traffic` and `smokeTests`, and none to keep or remove them', async () => {
    const team = teamOf();
    const traffic = through('HTTPRoute');
    const own = await release('operator', JSON.stringify(traffic));
    const annotate = (who: Name, annotations: Record<string, string | null>) =>
      lacking(team.annotate(who, batchReleases, own, annotations));
    assert.equal(await annotate('approver', { [SMOKE_TESTS]: 'a' }), 'create jobs');
    assert.equal(await annotate('deployer', { [SMOKE_TESTS]: 'a' }), undefined);
    assert.equal(await annotate('approver', { [SMOKE_TESTS]: 'a,b' }), 'create jobs');
    const heavier = { ...traffic, weights: [100] };
    assert.equal(await annotate('deployer', { [TRAFFIC]: JSON.stringify(heavier) }), 'patch httproutes');
    assert.equal(await annotate('approver', { note: 'kept' }), undefined);
    assert.equal(await annotate('approver', { [TRAFFIC]: null, [SMOKE_TESTS]: null }), undefined);

    const standing = await policy('deployer', {});
    const edit = (who: Name, spec: object) => lacking(team.patch(who, releasePolicies, standing, { spec }));
    await grant('approver', 'sandglass.dev', 'releasepolicies');
    await passes('the right to hold', () => edit('approver', { soak: '1s' }));
    assert.equal(await edit('deployer', { traffic }), 'patch httproutes');
    assert.equal(await edit('operator', { traffic }), undefined);
    assert.equal(await edit('approver', { smokeTests: ['a'] }), 'create jobs');
    assert.equal(await edit('deployer', { smokeTests: ['a'] }), undefined);
    assert.equal(await edit('deployer', { traffic: heavier }), 'patch httproutes');
    assert.equal(await edit('approver', { soak: '2s' }), undefined);
    assert.equal(await edit('approver', { traffic: null, smokeTests: null }), undefined);
  });
}
