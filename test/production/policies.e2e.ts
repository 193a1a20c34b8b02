import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { batchReleases } from '../../src/api/batch-release/wire.js';
import { containerRecreateRequests as restarts, Label } from '../../src/api/container-recreate/wire.js';
import { REQUESTED_BY } from '../../src/api/core/annotations.js';
import { type ApiResource, type KubeObject, type ObjectRef, refOf } from '../../src/api/core/meta.js';
import { Annotation, opsRequests } from '../../src/api/ops-request/wire.js';
import type { KubeClient } from '../../src/kube/client.js';
import { retryOnConflict } from '../../src/kube/errors.js';
import { connect } from '../../src/sandbox/cluster/access.js';
import { installGatewayCrds } from '../../src/sandbox/gateway/crds.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass, packageFile, startAgent, startOperator } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { concurrently } from '../support/concurrently.js';
import { access } from './access.js';
import { actionLog } from './action-log.js';
import { podFor } from './helpers.js';
import { keepRoutes } from './keep-routes.js';
import { runbookRights } from './runbook-rights.js';
import { Team } from './team.js';
import { trafficRights } from './traffic-rights.js';
import { whoDidWhat } from './who-did-what.js';

const namespace = 'team';
const RBAC = 'rbac.authorization.k8s.io';
const DIALECTS = {
  current: opsRequests as ApiResource,
  legacy: { ...opsRequests, apiVersion: 'apps.kubeblocks.io/v1alpha1' } as ApiResource,
};

function opsRequestCrd({ apiVersion, kind, plural }: ApiResource) {
  const [group, name] = apiVersion.split('/');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema }],
    },
  };
}

// In a sandbox of its own, since policies hold for the whole cluster.
describe('the admission policies', () => {
  const nameOf = (user: string) => `system:serviceaccount:${namespace}:${user}`;
  const restart = { podName: 'absent', containers: [{ name: 'app' }] };
  const labels = { [Label.nodeName]: 'node-1', [Label.podUid]: 'chosen', [Label.active]: 'true' };
  let sandbox: Sandbox;
  /** May do anything to requests in the namespace, their status included. */
  let author: KubeClient;
  /** May also create pods. */
  let developer: KubeClient;

  async function user(name: string, ...more: object[]) {
    const metadata = { namespace, name };
    const apiGroups = [
      'apps.kruise.io',
      'rollouts.kruise.io',
      'operations.kubeblocks.io',
      'apps.kubeblocks.io',
    ];
    await sandbox.apply([
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'Role',
        metadata,
        rules: [{ apiGroups, resources: ['*'], verbs: ['*'] }, ...more],
      },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'RoleBinding',
        metadata,
        roleRef: { apiGroup: RBAC, kind: 'Role', name },
        subjects: [{ kind: 'ServiceAccount', ...metadata }],
      },
    ]);
    return connect({ ...sandbox.apiServer, token: await sandbox.serviceAccountToken(namespace, name) }, name);
  }

  const create = (kube: KubeClient, resource: ApiResource, spec: object, more = {}) => {
    const manifest = { metadata: { namespace, generateName: 'request-', ...more }, spec };
    return kube.create<KubeObject>(resource, manifest);
  };
  const edit = (kube: KubeClient, resource: ApiResource, ref: ObjectRef, patch: object) =>
    retryOnConflict(async () => kube.patch(resource, await kube.get(resource, ref), patch));
  const stampOf = ({ metadata }: KubeObject) => metadata.annotations?.[REQUESTED_BY];

  before(async () => {
    sandbox = await startSandbox({ simulatedNodes: 1 });
    await installSandglass(sandbox);
    await sandbox.apply(Object.values(DIALECTS).map(opsRequestCrd));
    await installGatewayCrds(sandbox);
    await sandbox.createNamespace(namespace);
    for (const file of ['deploy/validating.yaml', 'deploy/mutating-v1beta1.yaml'])
      await sandbox.apply(await readFile(packageFile(file), 'utf8'));
    author = await user('author');
    developer = await user('developer', { apiGroups: [''], resources: ['pods'], verbs: ['create'] });
    // The API server loads policies a moment after they are stored, and learns of new kinds later still.
    await waitFor('the policies to hold', async () => {
      await assert.rejects(create(author, DIALECTS.legacy, { type: 'Custom' }), /runs a pod/);
      await create(developer, opsRequests, { type: 'Custom' });
      for (const resource of Object.values(DIALECTS)) assert.ok(stampOf(await create(author, resource, {})));
      const request = await create(author, restarts, restart);
      assert.ok(stampOf(request));
      const metadata = { annotations: { [REQUESTED_BY]: 'another' } };
      await assert.rejects(edit(author, restarts, refOf(request), { metadata }), /cannot change/);
      await assert.rejects(create(author, restarts, restart, { labels }), /labels-come-from-admission/);
      return true;
    });
  });

  after(async () => {
    await sandbox.stop();
    for (const kube of [author, developer]) kube.close();
  });

  describe('requested-by', () => {
    it('stamps the author on a request of any kind that has no annotations', async () => {
      const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
      const release = { workloadRef, releasePlan: { batches: [{ canaryReplicas: 1 }] } };
      assert.equal(stampOf(await create(author, batchReleases, release)), nameOf('author'));
      for (const resource of [restarts, ...Object.values(DIALECTS)])
        assert.equal(stampOf(await create(developer, resource, restart)), nameOf('developer'));
    });

    it('replaces a false name, keeps other annotations, and refuses a later change', async () => {
      const annotations = { [REQUESTED_BY]: 'the boss', note: 'kept' };
      const request = await create(author, restarts, restart, { annotations });
      assert.deepEqual(request.metadata.annotations, { [REQUESTED_BY]: nameOf('author'), note: 'kept' });
      await assert.rejects(
        edit(author, restarts, refOf(request), { metadata: { annotations } }),
        /cannot change/,
      );
    });
  });

  describe('tasks-need-pod-rights', () => {
    const tasks = [
      ['current', 'Custom', 'custom'],
      ['legacy', 'Custom', 'custom'],
      ['legacy', 'DataScript', 'scriptSpec'],
    ] as const;
    for (const [dialect, type, field] of tasks) {
      it(`lets only those who may create pods write ${field} of a ${dialect} ${type}, and anyone cancel it`, async () => {
        const resource = DIALECTS[dialect];
        const spec = { type, clusterName: 'db', [field]: { input: 'first' } };
        const refusal = new RegExp(`${type} runs a pod, and you may not create pods in namespace team`);
        await assert.rejects(create(author, resource, spec), refusal);
        const task = refOf(await create(developer, resource, spec));
        await assert.rejects(
          edit(author, resource, task, { spec: { [field]: { input: 'second' } } }),
          refusal,
        );
        await edit(author, resource, task, { spec: { cancel: true } });
        await edit(author, resource, task, { metadata: { finalizers: ['example.com/kept'] } });

        const harmless = refOf(await create(author, resource, { ...spec, type: 'Restart' }));
        await assert.rejects(edit(author, resource, harmless, { spec: { type } }), refusal);
      });
    }

    it('lets only those who may create pods set variables for a restore, and anyone restore without', async () => {
      const specs = (restoreEnv?: object[]) => [
        { type: 'Restore', restore: { env: restoreEnv } },
        { type: 'RebuildInstance', rebuildFrom: [{}, { restoreEnv }] },
        { type: 'HorizontalScaling', horizontalScaling: [{}, { scaleOut: { fromBackup: { restoreEnv } } }] },
      ];
      for (const [index, spec] of specs([{ name: 'BASH_ENV', value: 'mine' }]).entries()) {
        await assert.rejects(create(author, DIALECTS.current, spec), /runs a pod/);
        await create(developer, DIALECTS.current, spec);
        const plain = refOf(await create(author, DIALECTS.current, specs()[index]!));
        await assert.rejects(edit(author, DIALECTS.current, plain, { spec }), /runs a pod/);
        const metadata = { annotations: { [Annotation.record]: JSON.stringify(spec) } };
        await assert.rejects(edit(author, DIALECTS.current, plain, { metadata }), /may not create pods/);
      }
    });

    it('lets only the operator and those who may create pods write the record, which holds what a request carries out', async () => {
      const task = refOf(await create(developer, opsRequests, { type: 'Custom' }));
      const record = (text: string | null) => ({ metadata: { annotations: { [Annotation.record]: text } } });
      await edit(developer, opsRequests, task, record('first'));
      await assert.rejects(edit(author, opsRequests, task, record('second')), /may not create pods/);
      await edit(author, opsRequests, task, { spec: { cancel: true } });
      await edit(author, opsRequests, task, record(null));

      const metadata = { name: 'admitter' };
      await sandbox.apply([
        {
          apiVersion: `${RBAC}/v1`,
          kind: 'ClusterRole',
          metadata,
          rules: [{ apiGroups: ['sandglass.dev'], resources: ['requests'], verbs: ['admit'] }],
        },
        {
          apiVersion: `${RBAC}/v1`,
          kind: 'ClusterRoleBinding',
          metadata,
          roleRef: { apiGroup: RBAC, kind: 'ClusterRole', ...metadata },
          subjects: [{ kind: 'ServiceAccount', namespace, name: 'operator' }],
        },
      ]);
      const operator = await user('operator');
      await waitFor('its rights', () => edit(operator, opsRequests, task, record('third'))).finally(() =>
        operator.close(),
      );
    });
  });

  // The last two have teams of their own, which no operator serves and to which they grant rights.
  const teams = [
    ['for a team with the shipped roles', 'shop', [whoDidWhat, actionLog, access]],
    ['traffic-needs-rights', 'routed', [trafficRights]],
    ['for runbooks', 'night', [runbookRights]],
  ] as const;
  for (const [title, home, parts] of teams)
    describe(title, () => {
      let team: Team;
      before(async () => {
        await sandbox.apply(await readFile(packageFile('deploy/roles.yaml'), 'utf8'));
        team = await Team.open(sandbox, home);
      });
      after(() => team.close());
      const test = concurrently();
      for (const cases of parts) cases(test, () => team);
    });

  describe('keep-routes', () => keepRoutes(concurrently(), () => sandbox));

  describe('kruise-daemon-guard', () => {
    const fixed = /set at admission\. Create another request/;

    it('refuses the labels on a new request, and on one that is not admitted yet', async () => {
      await assert.rejects(create(author, restarts, restart, { labels }), /labels-come-from-admission/);
      const request = refOf(await create(author, restarts, restart));
      await assert.rejects(edit(author, restarts, request, { metadata: { labels } }), fixed);
    });

    it("lets the operator admit a request, without the author's hook, and nobody change it", async () => {
      await startOperator(sandbox, { args: ['--kinds', 'ContainerRecreateRequest'] });
      const { metadata } = await podFor(sandbox, namespace, 'guarded');
      const containers = [{ name: 'app', preStop: { exec: { command: ['echo', 'mine'] } } }];
      const ref = refOf(await create(author, restarts, { podName: metadata.name, containers }));
      const read = () => author.get(restarts, ref);
      await waitFor('admission', async () => (await read()).metadata.labels?.[Label.nodeName]);
      assert.equal((await read()).spec?.containers[0]?.preStop, undefined);

      await assert.rejects(edit(author, restarts, ref, { spec: { containers } }), fixed);
      for (const label of [Label.podUid, Label.nodeName])
        await assert.rejects(
          edit(author, restarts, ref, { metadata: { labels: { [label]: 'other' } } }),
          fixed,
        );
      await edit(author, restarts, ref, { metadata: { annotations: { note: 'allowed' } } });

      await startAgent(sandbox, sandbox.nodes[0]!);
      await waitFor('the release', async () => !(await read()).metadata.labels?.[Label.active]);
      assert.equal((await read()).status?.containerRecreateStates?.[0]?.phase, 'Succeeded');
      await edit(author, restarts, ref, { spec: { ttlSecondsAfterFinished: 0 } });
      await waitFor('the request to be deleted', async () => !(await author.find(restarts, ref)));
    });

    it("allows the labels on a new request only while Kruise's webhook is there to overwrite them", async () => {
      // With no rules, it is never called.
      const configure = (name: string) =>
        sandbox.apply([
          {
            apiVersion: 'admissionregistration.k8s.io/v1',
            kind: 'MutatingWebhookConfiguration',
            metadata: { name: 'kruise-mutating-webhook-configuration' },
            webhooks: [
              {
                name,
                clientConfig: { service: { namespace, name: 'kruise' } },
                sideEffects: 'None',
                admissionReviewVersions: ['v1'],
              },
            ],
          },
        ]);
      await configure('mcontainerrecreaterequest.kb.io');
      await waitFor('the labels to be allowed', () => create(author, restarts, restart, { labels }));
      await configure('mpod.kb.io');
      await waitFor('the labels to be refused', async () => {
        await assert.rejects(create(author, restarts, restart, { labels }), /remove the crr/);
        return true;
      });
    });
  });
});
