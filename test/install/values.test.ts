import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { V1PolicyRule } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { createProgram } from '../../src/cli/program.js';
import { ROLES } from '../../src/kinds/access.js';
import { POLICIES } from '../../src/kinds/roles.js';
import { findProgram } from '../../src/sandbox/programs/find.js';
import { podOf, render, rightsIn, rightsOf } from './manifests.js';
import { CHART } from './support.js';

const ADMISSION = 'admissionregistration.k8s.io';
const EVERY_VALUE = [
  'temporal.uiUrl=https://temporal.invalid',
  'temporal.apiKey.secretName=key',
  'temporal.tls.caSecretName=ca',
  'temporal.tls.clientSecretName=client',
  'namespaces={a,b}',
  'clusterId=east',
  'traffic.enabled=true',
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
  'notifications.receivers[0].name=chat,notifications.receivers[0].type=slack,notifications.receivers[0].url.secretName=chat',
  'agent.hookHosts={hooks.invalid}',
  'monitoring.podMonitor=true',
  'monitoring.alerts=true',
  'monitoring.dashboard=true',
];

describe("the chart's values", () => {
  before(async () => {
    await findProgram('helm');
  });

  const wrong: [string, RegExp][] = [
    ['temporal.address=', /temporal\.address: set it/],
    ['temporal.address=https://temporal.invalid', /temporal.address/],
    ['temporal.address=temporal.invalid', /temporal\.address: "temporal\.invalid" has no port/],
    ['temporal.address=[::1]', /temporal\.address: "\[::1\]" has no port/],
    ['temporal.address=temporal.invalid:0', /temporal\.address: its port/],
    ['temporal.address=temporal.invalid:72330', /temporal\.address: its port/],
    ['agent.seLinuxOptions.typ=spc_t', /agent.seLinuxOptions[^]*typ/],
    ['temporal.adress=x', /adress/],
    ['replicas=3', /replicas/],
    ['operator.replicas=many', /operator.replicas/],
    ['operator.leaseDuration=10', /operator.leaseDuration/],
    ['operator.runAsUser=0', /operator.runAsUser/],
    ['operator.resources.limit.memory=1Gi', /operator.resources[^]*limit/],
    ['agent.extraEnv[0].name=A,agent.extraEnv[0].value=1', /agent.extraEnv.0.value/],
    ['kinds={BatchReleases}', /kinds.0/],
    ['kinds={Runbook,RunbookRun}', /RunbookRun is served only with Approval/],
    ['logLevel=loud', /logLevel/],
    ['agent.criSocket=unix:///run/cri.sock', /agent.criSocket/],
    ['kubeblocks.allowTasks=true', /kubeblocks\.allowTasks/],
    ['traffic.enabled=on', /traffic.enabled/],
    ['traffic.enabled=true,kinds={StaticPodMonitor}', /traffic\.enabled: it means nothing/],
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
    for (const right of [
      'get secrets',
      'get serviceaccounts',
      'delete jobs.batch',
      'delete persistentvolumeclaims',
    ])
      assert.deepEqual([right, plain.includes(right), allowed.includes(right)], [right, false, true]);
  });

  it('routes traffic, with the rights to do so, only on request', async () => {
    for (const isEnabled of [false, true]) {
      const manifests = await render(
        [`traffic.enabled=${isEnabled}`, 'kinds={BatchRelease}'],
        ['--kube-version=1.36.0'],
      );
      const rights = rightsOf(manifests, 'operator');
      for (const right of [
        'patch httproutes.gateway.networking.k8s.io',
        'create services',
        'create jobs.batch',
      ])
        assert.equal(rights.includes(right), isEnabled, right);
      const flag = podOf(manifests, 'operator').containers[0]!.env!.find(
        ({ name }) => name === 'SANDGLASS_TRAFFIC',
      );
      assert.equal(flag?.value, isEnabled ? 'on' : undefined);
      const names = manifests.map(({ metadata }) => metadata.name);
      assert.equal(names.includes('sandglass-keep-routes'), isEnabled);
      assert.ok(names.includes('sandglass-traffic-needs-rights'));
    }
  });

  it('can grant every right that it lists', async () => {
    const text = await readFile(join(CHART, 'permissions.yaml'), 'utf8');
    const listed = rightsIn(Object.values(parse(text) as Record<string, V1PolicyRule[]>).flat());
    const granted = rightsOf(await render(EVERY_VALUE), 'operator');
    assert.deepEqual(
      listed.filter((right) => !granted.includes(right)),
      [],
    );
  });

  it('with `namespaces`, grants over the whole cluster nothing that a namespace holds', async () => {
    const wide = (await render(EVERY_VALUE)).filter(({ kind }) => kind === 'ClusterRole');
    assert.doesNotMatch(
      rightsOf(wide, 'operator').join('\n'),
      /^\w+ (pods|secrets|events|configmaps|services|jobs|deployments|clusters|backups|opsrequests)\b/m,
    );
    // kruise-daemon may run in any namespace.
    assert.deepEqual(rightsOf(wide, 'agent'), ['list pods', 'watch pods']);
  });

  it('with `namespaces`, grants elsewhere only the Lease, Events, and what a reference needs', async () => {
    const manifests = await render([...EVERY_VALUE, 'allowReferences={a:b,a:vault,*:kb,other:far}']);
    const rightsAt = (namespace: string): string[] =>
      rightsIn(
        manifests.flatMap(({ metadata, rules = [] }) => (metadata.namespace === namespace ? rules : [])),
      );
    const roles = manifests.filter(({ kind }) => kind === 'Role');
    assert.deepEqual(
      new Set(roles.map(({ metadata }) => metadata.namespace)),
      new Set(['a', 'b', 'vault', 'kb', 'default', 'sandglass-system']),
    );
    assert.ok(rightsAt('a').includes('get secrets'));
    assert.deepEqual(rightsAt('b'), rightsAt('a'));
    assert.deepEqual(rightsAt('default'), ['create events']);
    assert.deepEqual(rightsAt('vault'), [
      'get backups.dataprotection.kubeblocks.io',
      'patch backups/status.dataprotection.kubeblocks.io',
    ]);
    assert.ok(rightsAt('kb').includes('create pods'));
  });

  it('gives people the served kinds, and nothing that the operator is known or trusted by', async () => {
    const every = await render(EVERY_VALUE);
    const rights = ROLES.flatMap((role) => rightsOf(every, role));
    assert.ok(rights.includes('create opsrequests.operations.kubeblocks.io'));
    assert.doesNotMatch(
      rights.join('\n'),
      /^admit|\*|secrets|\bpods|(?<!imagenamespaces)\/status|staticpod/m,
    );
    assert.doesNotMatch(rightsOf(every, 'view').join('\n'), /^(?!get |list |watch )/m);
    assert.doesNotMatch(rightsOf(every, 'edit').join('\n'), /^(approve|override)/m);
    assert.doesNotMatch(rightsOf(await render(), 'edit').join(), /kubeblocks/);
    assert.deepEqual(
      rightsOf(every, 'runner').filter(
        (right) => !/^(get|list|watch) (runbook|approvals|maintenance)/.test(right),
      ),
      ['create runbookruns', 'patch runbookruns', 'run runbooks'].map((right) => `${right}.sandglass.dev`),
    );
  });

  it('adds to built-in roles, and grants every user something, only as `roles` says', async () => {
    const reachOf = async (...values: string[]): Promise<string[]> =>
      (await render(values))
        .filter((manifest) => /aggregate-to-|system:authenticated/.test(JSON.stringify(manifest)))
        .map(({ metadata }) => metadata.name.replace('sandglass-', ''));
    assert.deepEqual((await reachOf()).sort(), ['admin', 'admission-reader', 'edit', 'view']);
    assert.deepEqual(await reachOf('roles.aggregate=false', 'roles.publishPolicies=false'), []);
  });

  it('names no two objects alike, where it serves its own namespace', async () => {
    const manifests = await render([...EVERY_VALUE, 'namespaces={sandglass-system,default}']);
    const names = manifests.map(({ kind, metadata }) => [kind, metadata.namespace, metadata.name].join());
    assert.deepEqual(names, [...new Set(names)]);
  });

  it('lets only the operator call the development Temporal', async () => {
    const manifests = await render(['temporal.development.enabled=true']);
    const selectorOf = (name: string): object | undefined =>
      manifests.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === name)!.spec!.selector;
    assert.deepEqual(manifests.find(({ kind }) => kind === 'NetworkPolicy')?.spec, {
      podSelector: selectorOf('sandglass-temporal'),
      ingress: [{ from: [{ podSelector: selectorOf('sandglass-operator') }], ports: [{ port: 'grpc' }] }],
    });
  });

  it('lets the agent reach the runtime where SELinux enforces', async () => {
    const optionsWith = async (...values: string[]): Promise<unknown> =>
      podOf(await render(values), 'agent').securityContext?.seLinuxOptions;
    assert.deepEqual(await optionsWith(), { type: 'spc_t' });
    assert.deepEqual(await optionsWith('agent.seLinuxOptions.type=super_t'), { type: 'super_t' });
    assert.equal(await optionsWith('agent.seLinuxOptions=null'), undefined);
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

  async function policiesOf(flags: string[], values: string[] = []): Promise<string[]> {
    const manifests = await render(['kubeblocks.dialects={current}', ...values], flags);
    return manifests
      .filter(({ kind }) => kind.endsWith('AdmissionPolicy'))
      .map(({ apiVersion, kind }) => `${apiVersion}/${kind}`.slice(ADMISSION.length + 1))
      .sort();
  }
  const serving = (...apis: string[]): string[] =>
    ['v1/ValidatingAdmissionPolicy', ...apis].map((api) => `--api-versions=${ADMISSION}/${api}`);
  const clusters: [title: string, flags: string[], mutating?: string][] = [
    ['with no cluster', [], 'v1'],
    ['for Kubernetes 1.35', ['--kube-version=1.35.2'], 'v1beta1'],
    ['for Kubernetes 1.33', ['--kube-version=1.33.5-eks-1']],
    [
      'where the cluster has both APIs',
      serving('v1beta1/MutatingAdmissionPolicy', 'v1/MutatingAdmissionPolicy'),
      'v1',
    ],
    ['where the cluster has the beta API', serving('v1beta1/MutatingAdmissionPolicy'), 'v1beta1'],
    ['where the cluster has neither', serving()],
  ];
  const countOf = (type: string): number => POLICIES.filter((policy) => policy.type === type).length;
  for (const [title, flags, mutating] of clusters) {
    it(`renders the validating policies, and the mutating ones ${mutating ? `as ${mutating}` : 'not at all'}, ${title}`, async () => {
      const expected = [
        ...Array<string>(countOf('validating')).fill('v1/ValidatingAdmissionPolicy'),
        ...Array<string>(mutating ? countOf('mutating') : 0).fill(
          `${mutating ?? ''}/MutatingAdmissionPolicy`,
        ),
      ];
      assert.deepEqual(await policiesOf(flags, ['traffic.enabled=true']), expected.sort());
    });
  }

  it('renders no policy that is switched off, or whose kind is not served', async () => {
    const values = [
      'kinds={StaticPodMonitor}',
      'policies.requestedBy=false,policies.tasksNeedPodRights=false',
    ];
    assert.deepEqual(await policiesOf([], values), []);
  });

  it('has no policy that doctor does not know', async () => {
    const rendered = (await render(EVERY_VALUE)).filter(({ kind }) => kind.endsWith('AdmissionPolicy'));
    assert.deepEqual(
      rendered.map(({ kind, metadata }) => `${kind.toLowerCase()} ${metadata.name}`).sort(),
      POLICIES.map(({ type, name }) => `${type}admissionpolicy ${name}`).sort(),
    );
  });

  it('refuses a cluster that is too old for the policies', () =>
    assert.rejects(render([], ['--kube-version=1.29.9']), /kubeVersion: >=1\.30/));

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
