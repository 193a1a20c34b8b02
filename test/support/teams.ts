import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { parseAllDocuments } from 'yaml';
import { batchReleases } from '../../src/api/batch-release/wire.js';
import { TAKES_EFFECT_MS } from '../../src/api/core/admission.js';
import { deployments } from '../../src/api/core/apps.js';
import { ACTIONS, CHANGED_BY, ON_BEHALF_OF } from '../../src/api/core/audit.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import { POLICY_LABEL, releasePolicies } from '../../src/api/release-policy/wire.js';
import { POLICIES } from '../../src/kinds/roles.js';
import { connect } from '../../src/sandbox/cluster/access.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { eventually, passes } from './eventually.js';

const RBAC = 'rbac.authorization.k8s.io';

/** For each of the chart's roles, a right that only it gives. */
const TELLING: Record<string, [verb: string, resource: string]> = {
  view: ['list', 'workloadrestarts'],
  edit: ['create', 'workloadrestarts'],
  admin: ['override', 'releasepolicies'],
  'sandglass-approver': ['approve', 'releasepolicies'],
  'sandglass-overrider': ['override', 'releasepolicies'],
  'sandglass-runner': ['run', 'runbooks'],
};

/**
 * Installs the shipped roles, and the admission policies of `policies.requestedBy` for one namespace.
 * Resolves once they are in force, to a function that removes the policies. Their names are fixed, so a sandbox
 * takes one call at a time.
 */
export async function installTeams(sandbox: Sandbox, namespace: string): Promise<() => Promise<void>> {
  const files = new Set(POLICIES.filter(({ value }) => value === 'requestedBy').map(({ file }) => file));
  const texts = await Promise.all([...files].map((file) => read(`policies/${file}.yaml`)));
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  const manifests = texts
    .flatMap((text) => parseAllDocuments(text))
    .map((document) => {
      const kind = String(document.get('kind'));
      if (kind.startsWith('Mutating')) document.set('apiVersion', 'admissionregistration.k8s.io/v1beta1');
      // On the policy, since a binding that is narrowed proves nothing to `history`.
      if (kind.endsWith('Policy'))
        document.setIn(['spec', 'matchConstraints', 'namespaceSelector'], namespaceSelector);
      return document.toJS() as object;
    });
  await sandbox.apply(await read('roles.yaml'));
  const installed = await sandbox.apply(manifests);
  const since = Date.now();
  const remove = async (): Promise<void> => {
    for (const { apiVersion = '', kind = '', metadata } of installed.toReversed()) {
      const plural = `${kind.toLowerCase()}s`.replace(/ys$/, 'ies');
      await sandbox.kube.delete({ apiVersion, kind, plural, namespaced: false }, metadata);
    }
  };
  try {
    await untilInForce(sandbox, namespace);
    await eventually('the policies to count as in force', () => Date.now() > since + TAKES_EFFECT_MS);
  } catch (error) {
    await remove();
    throw error;
  }
  return remove;
}

/** Makes a service account with these ClusterRoles in the namespace. Resolves to its kubeconfig, once it has them. */
export async function addMember(
  sandbox: Sandbox,
  namespace: string,
  name: string,
  roles: string[],
): Promise<string> {
  await sandbox.apply([
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } },
    ...roles.map((role) => ({
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      metadata: { namespace, name: `${name}-${role}` },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'ServiceAccount', namespace, name }],
    })),
  ]);
  // `edit` gets the rights of `view` a moment after its own.
  for (const role of roles.includes('edit') ? [...roles, 'view'] : roles) {
    const [verb, resource] = TELLING[role]!;
    const spec = {
      user: `system:serviceaccount:${namespace}:${name}`,
      resourceAttributes: { namespace, group: 'sandglass.dev', resource, verb },
    };
    await eventually(`${name} to have ${role}`, async () => {
      const { status } = await sandbox.kube.request<{ status: { allowed: boolean } }>({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
        body: { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec },
      });
      return status.allowed;
    });
  }
  return sandbox.kubeconfigFor(namespace, name);
}

function read(file: string): Promise<string> {
  return readFile(packageFile(`deploy/${file}`), 'utf8');
}

/** By dry runs, which leave no request behind. */
async function untilInForce(sandbox: Sandbox, namespace: string): Promise<void> {
  await addMember(sandbox, namespace, 'probe', ['edit']);
  const kube = connect(
    { ...sandbox.apiServer, token: await sandbox.serviceAccountToken(namespace, 'probe') },
    'test',
  );
  const dry = { dryRun: 'All' } as const;
  const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'probe' };
  const release = (annotations: Record<string, string>) =>
    kube.create(
      batchReleases,
      { metadata: { namespace, name: 'probe', annotations }, spec: { workloadRef, releasePlan: {} } },
      dry,
    );
  const labels = { [POLICY_LABEL]: 'probe' };
  const forged = { [ACTIONS]: 'abort\tanother\n' };
  const annotationsOf = ({ metadata }: KubeObject): string[] => Object.keys(metadata.annotations ?? {});
  await passes('the policies to be in force', async () => {
    assert.deepEqual(annotationsOf(await release(forged)), ['sandglass.dev/requested-by']);
    await assert.rejects(release({ [ON_BEHALF_OF]: 'another' }), /only the operator/);
    const policy = {
      metadata: { namespace, name: 'probe', annotations: forged },
      spec: { workloadRef, batches: [1] },
    };
    assert.deepEqual(annotationsOf(await kube.create(releasePolicies, policy, dry)), []);
    const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'app' }] } };
    const metadata = { namespace, name: 'probe', labels, annotations: { [CHANGED_BY]: 'another' } };
    const workload = { metadata, spec: { selector: { matchLabels: labels }, template } };
    assert.deepEqual(annotationsOf(await kube.create(deployments, workload, dry)), []);
  }).finally(() => kube.close());
}
