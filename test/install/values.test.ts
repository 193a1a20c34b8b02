import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { V1PodSpec, V1PolicyRule } from '@kubernetes/client-node';
import { parse, parseAllDocuments } from 'yaml';
import { createProgram } from '../../src/cli/program.js';
import { findProgram } from '../../src/sandbox/programs/find.js';
import { CHART, ROOT, run } from './support.js';

interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string };
  rules?: V1PolicyRule[];
  spec?: { template?: { spec: V1PodSpec } };
}

const ADMISSION = 'admissionregistration.k8s.io';
const EVERY_VALUE = [
  'temporal.uiUrl=https://temporal.invalid',
  'temporal.apiKey.secretName=key',
  'temporal.tls.caSecretName=ca',
  'temporal.tls.clientSecretName=client',
  'namespaces={a,b}',
  'clusterId=east',
  'allowReferences={a:b}',
  'kubeblocks.dialects={current,legacy}',
  'kubeblocks.allowTasks=true',
  'kubeblocks.toolsImage=tools:1',
  'kubeblocks.namespace=kb',
  'kubeblocks.serviceAccount=kb',
  'kubeblocks.datascriptImage=script:1',
  'openshift.kinds={KubeAPIServer,KubeControllerManager,KubeScheduler,Etcd}',
  'openshift.versions={Etcd.image=etcd:3.6}',
  'registry.kubeconfigSecretName=registry',
  'agent.hookHosts={hooks.invalid}',
  'monitoring.podMonitor=true',
  'monitoring.alerts=true',
  'monitoring.dashboard=true',
];

function manifestsIn(text: string): Manifest[] {
  return parseAllDocuments(text).flatMap((document) => {
    assert.deepEqual(document.errors, []);
    return (document.toJS() as Manifest | null) ?? [];
  });
}

async function render(values: string[] = [], apis: string[] = []): Promise<Manifest[]> {
  const sets = ['temporal.address=temporal.invalid:7233', ...values].map((value) => `--set=${value}`);
  const args = ['template', 'sandglass', CHART, ...sets, ...apis.map((api) => `--api-versions=${api}`)];
  return manifestsIn(await run(await findProgram('helm'), args));
}

function podOf(manifests: Manifest[], component: string): V1PodSpec {
  const found = manifests.find(
    ({ metadata, spec }) => metadata.name === `sandglass-${component}` && spec?.template,
  );
  return found!.spec!.template!.spec;
}

/** As `VERB RESOURCE.GROUP`, with `:NAME` if the rule names objects. */
function rightsIn(rules: V1PolicyRule[]): string[] {
  const rights = rules.flatMap(({ apiGroups = [], resources = [], resourceNames, verbs }) => {
    const names = resourceNames?.map((name) => `:${name}`) ?? [''];
    const types = resources.flatMap((resource) =>
      apiGroups.map((group) => (group ? `${resource}.${group}` : resource)),
    );
    return verbs.flatMap((verb) => types.flatMap((type) => names.map((name) => `${verb} ${type}${name}`)));
  });
  return [...new Set(rights)].sort();
}

/** The agent's rights are in the role of its name, and the other roles are the operator's or the hook's. */
function rightsOf(manifests: Manifest[], component: string): string[] {
  const own = manifests.filter(
    ({ metadata }) => (/-(agent|crds)$/.exec(metadata.name)?.[1] ?? 'operator') === component,
  );
  return rightsIn(own.flatMap(({ rules = [] }) => rules));
}

describe("the chart's values", () => {
  before(async () => {
    await findProgram('helm');
  });

  const wrong: [string, RegExp][] = [
    ['temporal.address=', /temporal\.address: set it/],
    ['temporal.address=https://temporal.invalid', /temporal.address/],
    ['temporal.adress=x', /adress/],
    ['replicas=3', /replicas/],
    ['operator.replicas=many', /operator.replicas/],
    ['operator.leaseDuration=10', /operator.leaseDuration/],
    ['operator.runAsUser=0', /operator.runAsUser/],
    ['operator.resources.limit.memory=1Gi', /operator.resources[^]*limit/],
    ['agent.extraEnv[0].name=A,agent.extraEnv[0].value=1', /agent.extraEnv.0.value/],
    ['kinds={BatchReleases}', /kinds.0/],
    ['logLevel=loud', /logLevel/],
    ['agent.criSocket=unix:///run/cri.sock', /agent.criSocket/],
    ['kubeblocks.allowTasks=true', /kubeblocks\.allowTasks/],
    ['temporal.tls.enabled=false,temporal.tls.caSecretName=ca', /temporal\.tls\.enabled/],
    ['temporal.development.enabled=true,temporal.apiKey.secretName=key', /temporal\.development\.enabled/],
  ];
  for (const [value, naming] of wrong)
    it(`refuses ${value}, and names it`, () => assert.rejects(render([value]), naming));

  it('grants the rights of the enabled kinds only', async () => {
    const manifests = await render(['kinds={StaticPodMonitor}']);
    const rights = rightsOf(manifests, 'operator');
    assert.ok(rights.includes('watch staticpodmonitors.sandglass.dev'));
    assert.doesNotMatch(rights.join('\n'), /kruise|kubeblocks|openshift|tkestack|deployments|delete/);
    assert.ok(!manifests.some(({ metadata }) => metadata.name === 'sandglass-agent'));
  });

  it('grants the destructive rights of OpsRequests only on request', async () => {
    const dialects = 'kubeblocks.dialects={current,legacy}';
    const plain = rightsOf(await render([dialects]), 'operator');
    const allowed = rightsOf(await render([dialects, 'kubeblocks.allowTasks=true']), 'operator');
    for (const right of ['get secrets', 'create jobs.batch', 'delete persistentvolumeclaims'])
      assert.deepEqual([right, plain.includes(right), allowed.includes(right)], [right, false, true]);
  });

  it('grants nothing that the plain manifests lack', async () => {
    const read = (file: string): Promise<string> => readFile(join(ROOT, 'deploy', file), 'utf8');
    const plain = manifestsIn(`${await read('rbac.yaml')}\n---\n${await read('rbac-tasks.yaml')}`);
    const chart = await render(EVERY_VALUE);
    const permissions = parse(await read('chart/permissions.yaml')) as Record<string, V1PolicyRule[]>;
    const lacking = (wanted: string[], held: string[]): string[] =>
      wanted.filter((right) => !held.includes(right) && !held.includes(right.split(':')[0]!));

    assert.deepEqual(lacking(rightsIn(Object.values(permissions).flat()), rightsOf(chart, 'operator')), []);
    for (const component of ['operator', 'agent'])
      assert.deepEqual(lacking(rightsOf(chart, component), rightsOf(plain, component)), []);
  });

  it('confines every container, and runs only the agent as root', async () => {
    const manifests = await render(['temporal.development.enabled=true']);
    for (const component of ['operator', 'crds', 'temporal', 'agent']) {
      const { containers, securityContext } = podOf(manifests, component);
      assert.equal(securityContext?.runAsNonRoot, component === 'agent' ? undefined : true);
      assert.deepEqual(
        containers.map((container) => container.securityContext),
        [{ allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } }],
      );
    }
  });

  it('lets OpenShift choose the user', async () => {
    const { securityContext } = podOf(await render(['operator.runAsUser=null']), 'operator');
    assert.deepEqual([securityContext?.runAsNonRoot, securityContext?.runAsUser], [true, undefined]);
  });

  it("gives the agent the runtime's socket and nothing else of the host", async () => {
    const pod = podOf(await render(['agent.criSocket=/run/crio/crio.sock']), 'agent');
    assert.deepEqual(pod.volumes, [
      { name: 'cri', hostPath: { path: '/run/crio/crio.sock', type: 'Socket' } },
    ]);
    assert.deepEqual([pod.hostNetwork, pod.hostPID, pod.hostIPC].filter(Boolean), []);
  });

  it('installs each policy only where the cluster has its API', async () => {
    const policies = async (apis: string[], values: string[] = []): Promise<string[]> => {
      const manifests = await render(
        values,
        apis.map((api) => `${ADMISSION}/${api}`),
      );
      const types = manifests.map(({ apiVersion, kind }) => `${apiVersion}/${kind}`);
      return types
        .filter((type) => type.endsWith('AdmissionPolicy'))
        .map((type) => type.slice(ADMISSION.length + 1));
    };
    const validating = 'v1/ValidatingAdmissionPolicy';
    assert.deepEqual(await policies([]), []);
    assert.deepEqual([...new Set(await policies([validating]))], [validating]);
    for (const mutating of ['v1/MutatingAdmissionPolicy', 'v1beta1/MutatingAdmissionPolicy']) {
      assert.deepEqual(new Set(await policies([validating, mutating])), new Set([validating, mutating]));
      assert.deepEqual(
        await policies([validating, mutating], ['kinds={StaticPodMonitor}', 'policies.requestedBy=false']),
        [],
      );
    }
  });

  it('sets only variables that the commands read', async () => {
    const manifests = await render(EVERY_VALUE);
    const { commands } = createProgram((problem) => assert.fail(problem));
    for (const name of ['operator', 'agent']) {
      const read = commands.find((command) => command.name() === name)!.options.map(({ envVar }) => envVar);
      const set = podOf(manifests, name).containers[0]!.env!.map((variable) => variable.name);
      assert.deepEqual(
        set.filter((variable) => variable.startsWith('SANDGLASS_') && !read.includes(variable)),
        [],
      );
    }
  });

  it('never uses `lookup`, which Argo CD lacks', async () => {
    for (const file of await readdir(join(CHART, 'templates')))
      assert.doesNotMatch(await readFile(join(CHART, 'templates', file), 'utf8'), /(?<!`)\blookup\b/, file);
  });
});
