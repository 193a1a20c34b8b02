import assert from 'node:assert/strict';
import { configMaps, jobs, type Pod, pods, secrets } from '../../../src/api/core/objects.js';
import { type Action, type OpsDefinition, opsDefinitions } from '../../../src/api/ops-definition/wire.js';
import { clusters } from '../../../src/api/ops-request/kubeblocks.js';
import { type FrozenSpec, Label, opsRequests, type Spec } from '../../../src/api/ops-request/wire.js';
import { PREFIX } from '../../../src/sandbox/kubeblocks/behaviour.js';
import { eventually } from '../../support/eventually.js';
import { uniqueName } from '../../support/fixture.js';
import { assertNoLeak } from '../../support/leaks.js';
import type { TestCluster } from '../fixture/cluster.js';
import type { OpsFixture } from '../fixture/fixture.js';
import { conditionOf, detailsOf, type TestRequest } from '../fixture/request.js';
import { MAIN, type Scenario, SINGLE } from './helpers.js';

type Parameters = NonNullable<FrozenSpec['custom']>['components'][number]['parameters'];

const podSpec = { containers: [{ name: 'task', image: 'busybox:1.36' }] };
const EVERY_POD = [{ name: 'all', podSelector: { multiPodSelectionPolicy: 'All' } }];

export const job = (name: string, more?: Partial<Action>): Action => ({
  name,
  workload: { type: 'Job', podSpec },
  ...more,
});
const exec = (...command: string[]): Action => ({
  name: 'run',
  exec: { podInfoExtractorName: 'all', command },
});

export async function define(fixture: OpsFixture, spec: OpsDefinition['spec']): Promise<string> {
  const name = uniqueName('task-definition');
  await fixture.kube.create(opsDefinitions, { metadata: { name }, spec });
  return name;
}

export function run(
  db: TestCluster,
  opsDefinitionName: string,
  parameters?: Parameters,
  more?: Partial<Spec>,
) {
  return db.request({
    type: 'Custom',
    custom: { opsDefinitionName, components: [{ ...MAIN, parameters }] },
    ...more,
  });
}

/** Waits for a pod that the request has made, and ends it as told. */
export async function endTask(
  { fixture, ref }: TestRequest,
  part: string,
  how: 'run-for' | 'crash',
  namespace = fixture.namespace,
): Promise<Pod> {
  const isIt = ({ metadata: { name } }: Pod) => name.includes(ref.uid.slice(0, 8)) && name.includes(part);
  const pod = await eventually(`a pod for ${part}`, async () =>
    (await fixture.kube.list(pods, { namespace })).find(isIt),
  );
  const path = `/api/v1/namespaces/${namespace}/pods/${pod.metadata.name}`;
  const key = `${PREFIX}${how}.${pod.spec.containers[0]!.name}`;
  await fixture.kube.request({
    method: 'PATCH',
    path,
    contentType: 'application/merge-patch+json',
    body: { metadata: { annotations: { [key]: '1' } } },
  });
  return pod;
}

const jobsOf = ({ fixture, name }: TestRequest) => fixture.list(jobs, { [Label.opsName]: name });
const envOf = ({ spec }: Pod) =>
  Object.fromEntries(
    spec.containers[0]!.env!.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]),
  );

export function customs(scenario: Scenario, operatorLog: () => string): void {
  scenario(
    "A Job whose pod cannot start says why, and its pod has the Cluster's tolerations",
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      const tolerations = [{ key: 'databases', operator: 'Exists' }];
      await fixture.patch(clusters, db.name, { spec: { schedulingPolicy: { tolerations } } });
      const nowhere = { ...podSpec, nodeSelector: { disk: 'absent' } };
      const actions = [job('stuck', { workload: { type: 'Job', podSpec: nowhere } })];
      const request = await run(db, await define(fixture, { actions }));
      await request.until('to say why', (each) =>
        detailsOf(each)[0]?.message?.match(/is held up: Unschedulable \(0\/\d+ nodes are available/),
      );
      const [pod] = await fixture.list(pods, { [Label.taskOf]: request.ref.uid });
      assert.deepEqual(pod?.spec.tolerations?.[0], tolerations[0]);
    },
  );

  scenario('Actions run in order, Ignore passes over a failure, and extras survive', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const definition = await define(fixture, {
      actions: [job('first', { failurePolicy: 'Ignore' }), job('second')],
    });
    const request = await run(db, definition);
    await request.until('to run its first action', (each) => detailsOf(each)[0]?.status === 'Processing');
    assert.equal((await jobsOf(request)).length, 1);
    const extras = [{ note: 'kept' }];
    await fixture.patch(
      opsRequests,
      request.name,
      { status: { extras } as object },
      { subresource: 'status' },
    );
    await endTask(request, 'first', 'crash');
    await endTask(request, 'second', 'run-for');

    const ended = await request.phase('Succeed');
    assert.deepEqual(
      detailsOf(ended).map(({ actionName, status }) => [actionName, status]),
      [
        ['first', 'Failed'],
        ['second', 'Succeed'],
      ],
    );
    assert.match(detailsOf(ended)[0]!.message!, /container task exited with 1/);
    assert.deepEqual(
      [ended.status?.progress, (ended.status as { extras?: unknown }).extras],
      ['2/2', extras],
    );
    assert.match(conditionOf(ended, 'CustomOperation')!.reason, /^TaskDefinition\d+Starting$/);
    await eventually('its Jobs to go', async () => (await jobsOf(request)).length === 0);
  });

  scenario(
    'A Pod is remade up to its backoffLimit, and a failed action stops those after it',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      const flaky: Action = { name: 'flaky', workload: { type: 'Pod', backoffLimit: 1, podSpec } };
      const request = await run(db, await define(fixture, { actions: [flaky, job('never')] }));
      await endTask(request, 'flaky-0-0', 'crash');
      await endTask(request, 'flaky-0-1', 'crash');
      assert.match(
        await request.ends('Failed', 'OpsRequestFailed'),
        /action flaky of main has failed: Pod\/.*-0-1 has failed/,
      );
      assert.deepEqual(
        detailsOf(await request.read()).map(({ status, actionTasks }) => [status, actionTasks?.[0]?.retries]),
        [
          ['Failed', 1],
          ['Pending', undefined],
        ],
      );
      assert.deepEqual(await jobsOf(request), []);
    },
  );

  scenario(
    'A bad parameter or a false precondition creates no Job, and force skips the rules',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      const definition = await define(fixture, {
        parametersSchema: {
          openAPIV3Schema: { required: ['size'], properties: { size: { type: 'integer', maximum: 9 } } },
        },
        preConditions: [
          { rule: { expression: '{{ eq .component.status.phase "Stopped" }}', message: 'Stop it first' } },
        ],
        actions: [job('only')],
      });
      const size = (value: string) => [{ name: 'size', value }];
      const [bad, unmet] = [await run(db, definition, size('10')), await run(db, definition, size('9'))];
      assert.match(await bad.refused(), /components\[0\]\.parameters: size must be <= 9/);
      assert.match(await unmet.ends('Failed', 'OpsRequestFailed'), /Stop it first/);
      assert.deepEqual((await unmet.read()).status?.components?.main?.preCheck, {
        pass: false,
        message: 'Stop it first',
      });
      assert.equal((await unmet.event('PreCheckFailed')).type, 'Warning');
      assert.deepEqual([await jobsOf(bad), await jobsOf(unmet)], [[], []]);

      const [rebuild, forced] = [
        await run(db, definition, size('1'), { preConditionDeadlineSeconds: 300 }),
        await run(db, definition, size('1'), { force: true }),
      ];
      await endTask(forced, 'only', 'run-for');
      await forced.phase('Succeed');
      await rebuild.event('PreCheckFailed');
      await db.request({ type: 'Stop' });
      await endTask(rebuild, 'only', 'run-for');
      await rebuild.phase('Succeed');
    },
  );

  scenario(
    'A task is told of its pod and its parameters, and no Secret is copied or quoted',
    async (fixture) => {
      const db = await fixture.cluster();
      const [marker, name] = ['marker-of-a-secret', uniqueName('login')];
      await fixture.kube.create(secrets, {
        metadata: { namespace: fixture.namespace, name },
        data: { token: btoa(marker) },
      });
      const env = [
        { name: 'TARGET', valueFrom: { fieldPath: { fieldPath: '.metadata.name' } } },
        {
          name: 'OWNER',
          valueFrom: { fieldPath: { fieldPath: '.metadata.labels.app\\.kubernetes\\.io/instance' } },
        },
        { name: 'ABSENT', optional: true, valueFrom: { envRef: { envName: 'ABSENT' } } },
      ];
      const definition = await define(fixture, {
        componentInfos: [
          {
            componentDefinitionName: '^pla.n$',
            serviceName: 'default',
            imageMappings: [{ serviceVersions: ['1.36.0'], images: { task: 'busybox:1.37' } }],
          },
        ],
        parametersSchema: { openAPIV3Schema: { properties: { count: { type: 'integer' } } } },
        podInfoExtractors: [{ ...EVERY_POD[0]!, env }],
        actions: [{ name: 'each', workload: { type: 'Pod', podInfoExtractorName: 'all', podSpec } }],
      });
      const valueFrom = { secretKeyRef: { name, key: 'token' } };
      const request = await run(db, definition, [
        { name: 'token', value: '', valueFrom },
        { name: 'text', value: '$(token)' },
      ]);
      await endTask(request, 'each-0-0', 'run-for');
      const second = await endTask(request, 'each-1-0', 'run-for');
      assert.equal(second.spec.containers[0]!.image, 'busybox:1.37');
      assert.deepEqual(envOf(second), {
        KB_OPS_NAME: request.name,
        KB_OPS_NAMESPACE: fixture.namespace,
        KB_CLUSTER_NAME: db.name,
        KB_COMP_NAME: 'main',
        KB_CLUSTER_COMP_NAME: `${db.name}-main`,
        KB_COMP_REPLICAS: '2',
        KB_COMP_HEADLESS_SVC_NAME: `${db.name}-main-headless`,
        KB_COMP_SERVICE_VERSION: '1.36.0',
        KB_COMP_SVC_NAME: `${db.name}-main`,
        KB_COMP_SVC_PORT_APP: '80',
        TARGET: db.podName(1),
        OWNER: db.name,
        token: valueFrom,
        text: '$$(token)',
      });
      await request.phase('Succeed');

      const invalid = await run(db, definition, [{ name: 'count', value: '', valueFrom }]);
      assert.match(await invalid.refused(), /count must be integer/);
      await assertNoLeak({
        marker,
        sandbox: fixture.sandbox,
        namespace: fixture.namespace,
        requests: [request, invalid],
        log: operatorLog(),
      });
    },
  );

  scenario(
    "An exec pod in the manager's namespace gets no reference, and goes with its request",
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      const definition = await define(fixture, {
        podInfoExtractors: EVERY_POD,
        actions: [exec('echo', '$(word)')],
      });
      const name = uniqueName('words');
      await fixture.kube.create(configMaps, {
        metadata: { namespace: fixture.namespace, name },
        data: { word: 'hello' },
      });
      const referring = await run(db, definition, [
        { name: 'word', value: '', valueFrom: { configMapKeyRef: { name, key: 'word' } } },
      ]);
      assert.match(
        await referring.ends('Failed', 'OpsRequestFailed'),
        /word comes from a Secret or ConfigMap/,
      );

      const request = await run(db, definition, [
        { name: 'word', value: 'hello' },
        { name: 'HTTPS_PROXY', value: 'elsewhere' },
      ]);
      const pod = await endTask(request, 'run-0-0', 'run-for', 'default');
      assert.deepEqual(envOf(pod), { word: 'hello' });
      assert.deepEqual(pod.spec.containers[0]!.args, [
        'exec',
        `--namespace=${fixture.namespace}`,
        '--container=app',
        db.podName(0),
        '--',
        'echo',
        '$(word)',
      ]);
      await request.phase('Succeed');
      await request.delete();
      await eventually('the exec pod to go', async () => !(await fixture.kube.find(pods, pod.metadata)));
    },
  );

  scenario('An OpsDefinition is Unavailable, naming the construct, until it is mended', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const rules = (expression: string) => [{ rule: { expression, message: 'no' } }];
    const name = await define(fixture, {
      preConditions: rules('{{ range .cluster.spec.componentSpecs }}{{ end }}'),
      actions: [job('only')],
    });
    const judged = (phase: string) =>
      fixture.until(opsDefinitions, name, `to be ${phase}`, ({ status }) => status?.phase === phase);
    const broken = await judged('Unavailable');
    assert.match(broken.status!.message!, /preConditions\[0\]\.rule\.expression: "range" is not supported/);
    assert.deepEqual(broken.metadata.finalizers, ['opsdefinition.kubeblocks.io/finalizer']);
    assert.match(await (await run(db, name)).refused(), /is Unavailable/);

    await fixture.kube.patch(opsDefinitions, broken, { spec: { preConditions: rules('true') } });
    assert.deepEqual((await judged('Available')).status, { phase: 'Available', observedGeneration: 2 });
    await fixture.kube.delete(opsDefinitions, broken.metadata);
    await eventually('it to go', async () => !(await fixture.kube.find(opsDefinitions, { name })));
  });
}
