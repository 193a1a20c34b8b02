import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { assertNoLeak } from '../../support/leaks.js';
import type { TestCluster } from '../fixture/cluster.js';
import { detailsOf, type TestRequest } from '../fixture/request.js';
import { AWKWARD, dataOf, MARKER, type RealScenario, secret, withData } from './helpers.js';

const ACCOUNT = 'tasks';
const RBAC = `
apiVersion: v1
kind: ServiceAccount
metadata: { name: ${ACCOUNT} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: ${ACCOUNT} }
rules:
  - { apiGroups: [''], resources: [pods, pods/exec], verbs: [get, create] }
  - { apiGroups: [operations.kubeblocks.io], resources: [opsrequests, opsrequests/status], verbs: [get, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: ${ACCOUNT} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: ${ACCOUNT} }
subjects: [{ kind: ServiceAccount, name: ${ACCOUNT} }]
`;

const EXTRAS = [{ note: `it's "done"` }];
const [PASSWORD, TOKEN] = [`${MARKER}-password`, `${MARKER}-token`];

/** It writes its line last, so that an `exec` that began early would come first. */
const JOB = `
printf %s "$TEXT" >/target/job-text
echo "$KB_ACCOUNT_USERNAME $KB_ACCOUNT_PASSWORD $TOKEN" >/target/credentials
/scripts/patch-extras-status.sh "$EXTRAS"
echo "job of $KB_OPS_NAME" >>/target/order
`;
const EXEC = 'printf %s "$1" >/data/exec-text; echo "exec in $HOSTNAME" >>/data/order';
const FAIL = 'echo "denied: $KB_ACCOUNT_PASSWORD and $TOKEN are wrong" >/dev/termination-log; exit 7';

export function customScenarios(scenario: RealScenario): void {
  scenario(
    'a Job and then an exec get a parameter unchanged, and the extras that the Job writes survive',
    async ({ fixture, operator }) => {
      const db = await fixture.cluster({ components: [withData(1)] });
      const exec = { podInfoExtractorName: 'target', command: ['sh', '-c', EXEC, 'sh', '$(TEXT)'] };
      const request = await run(db, [job('first', JOB), { name: 'second', exec }]);
      const ended = await request.phase('Succeed');

      const { path } = await dataOf(fixture, db.podName(0));
      const read = (file: string) => readFile(path(file), 'utf8');
      assert.equal(await read('order'), `job of ${request.name}\nexec in ${db.podName(0)}\n`);
      assert.equal(await read('job-text'), AWKWARD);
      assert.equal(await read('exec-text'), AWKWARD);
      assert.equal(await read('credentials'), `admin ${PASSWORD} ${TOKEN}\n`);
      assert.equal(ended.status?.progress, '2/2');
      const { status } = await request.read();
      assert.deepEqual(status, { ...status, extras: EXTRAS });
      await assertSecretsKept(request, operator.output());
    },
  );

  scenario(
    "a failed task shows its exit code and termination message, without any Secret's value",
    async ({ fixture, operator }) => {
      const db = await fixture.cluster({ components: [withData(1)] });
      const request = await run(db, [job('first', FAIL)]);
      const [item] = detailsOf(await request.phase('Failed'));

      assert.equal(item?.status, 'Failed');
      assert.match(item.message ?? '', /exited with 7\b/);
      assert.match(item.message ?? '', /denied: \S+ and \S+ are wrong/);
      await assertSecretsKept(request, operator.output());
      // The search can find something: this is in the history's payloads.
      const { sandbox, namespace } = fixture;
      const search = { marker: request.ref.uid, sandbox, namespace, requests: [request], log: 'none' };
      await assert.rejects(assertNoLeak(search), /is in: the history of/);
    },
  );
}

function assertSecretsKept(request: TestRequest, log: string): Promise<void> {
  const { sandbox, namespace } = request.fixture;
  return assertNoLeak({ marker: MARKER, sandbox, namespace, requests: [request], log });
}

function job(name: string, script: string): object {
  const env = [{ name: 'EXTRAS', value: JSON.stringify(EXTRAS) }];
  const containers = [{ name: 'task', image: 'busybox:1.36', command: ['sh', '-ec', script], env }];
  return { name, workload: { type: 'Job', podInfoExtractorName: 'target', podSpec: { containers } } };
}

/** Defines an operation of these actions, and requests it. */
async function run(db: TestCluster, actions: object[]): Promise<TestRequest> {
  const { sandbox, namespace } = db.fixture;
  const name = `${namespace}-${db.name}`;
  const properties = { TEXT: { type: 'string' }, TOKEN: { type: 'string' } };
  const volumeMounts = [{ name: 'data', mountPath: '/target' }];
  const spec = {
    actions,
    componentInfos: [{ componentDefinitionName: 'plain', accountName: 'admin' }],
    podInfoExtractors: [{ name: 'target', podSelector: { multiPodSelectionPolicy: 'Any' }, volumeMounts }],
    parametersSchema: { openAPIV3Schema: { type: 'object', properties } },
  };
  await sandbox.apply(RBAC, namespace);
  await sandbox.apply(
    [
      secret(`${db.name}-main-account-admin`, { username: 'admin', password: PASSWORD }),
      secret(name, { token: TOKEN }),
      { apiVersion: 'operations.kubeblocks.io/v1alpha1', kind: 'OpsDefinition', metadata: { name }, spec },
    ],
    namespace,
  );
  const parameters = [
    { name: 'TEXT', value: AWKWARD },
    { name: 'TOKEN', value: '', valueFrom: { secretKeyRef: { name, key: 'token' } } },
  ];
  const components = [{ componentName: 'main', parameters }];
  return db.request({
    type: 'Custom',
    custom: { opsDefinitionName: name, serviceAccountName: ACCOUNT, components },
  });
}
