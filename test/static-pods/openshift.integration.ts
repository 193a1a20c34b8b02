import assert from 'node:assert/strict';
import { clusterOperators, type Condition } from '../../src/api/static-pods/wire.js';
import { OPENSHIFT_TARGETS } from '../../src/domain/static-pods/kinds.js';
import { simulatedCluster } from '../support/cluster.js';
import { together } from '../support/concurrently.js';
import { passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import { CRASHING, failing, HEALTHY, NEW, REFUSED } from './fixture.js';
import { installOpenShift, openShiftTarget } from './openshift-fixture.js';
import { runPasses } from './passes.js';

const LONG_AGO = '2020-01-01T00:00:00Z';
const AVAILABLE: Condition = { type: 'Available', status: 'True', lastTransitionTime: LONG_AGO };
const UPGRADED = { image: NEW };

// One after another, since each kind has only one object.
describe("OpenShift's static pod state", () => {
  let fixture: Fixture;

  const test = together('operators', {
    async before() {
      fixture = await new Fixture(await simulatedCluster(), 'openshift').open();
      fixture.defer(await installOpenShift(fixture.sandbox));
      const kinds = OPENSHIFT_TARGETS.map(({ kind }) => kind.resource.kind).join();
      const versions = [
        `KubeAPIServer.image=${NEW},KubeAPIServer.operandVersion=1.34,KubeAPIServer.operatorVersion=4.20`,
        `Etcd.image=${NEW},Etcd.operandVersion=3.6,Etcd.operatorVersion=4.20`,
        `KubeScheduler.image=${NEW},KubeScheduler.operandVersion=1.34`,
      ].join();
      const namespaces = 'openshift-kube-apiserver,openshift-etcd,openshift-kube-scheduler';
      await fixture.startOperator({
        args: [
          ...['--namespaces', namespaces, '--kinds', kinds],
          ...['--openshift', kinds, '--openshift-versions', versions],
        ],
      });
    },
    afterEach: () => fixture.clear(),
    after: () => fixture.close(),
  });

  const operatorOf = (name: string) => fixture.sandbox.kube.find(clusterOperators, { name });
  const records = (name: string, versions: Record<string, string>) =>
    passes('the versions', async () => {
      const expected = Object.entries(versions).map(([name, version]) => ({ name, version }));
      assert.deepEqual((await operatorOf(name))?.status?.versions, expected);
    });

  test('with no nodes it is False, with no Event and no version', async () => {
    const { target } = await openShiftTarget(fixture, 'Etcd', {});
    await target.becomes(HEALTHY);
    await runPasses(fixture, target.created);
    assert.deepEqual([await target.events(), await operatorOf('etcd')], [[], undefined]);
  });

  test('both versions are recorded, in a new ClusterOperator, once the pods run the expected image', async () => {
    const { pod, target } = await openShiftTarget(fixture, 'Etcd', { a: {}, b: {}, c: {} });
    await target.becomes(HEALTHY);
    await runPasses(fixture, target.created);
    assert.equal(await operatorOf('etcd'), undefined);
    await Promise.all(['a', 'b', 'c'].map((key) => pod.put(key, UPGRADED)));
    await records('etcd', { etcd: '3.6', operator: '4.20' });
    await target.is(HEALTHY);
  });

  test('lines are sorted, and other conditions and the nodes are never touched', async () => {
    const { pod, target, nodeStatuses } = await openShiftTarget(fixture, 'KubeAPIServer', { b: {}, a: {} });
    await target.becomes(HEALTHY);
    await target.patch({ status: { conditions: [AVAILABLE, await target.condition()] } }, 'status');
    await Promise.all(['b', 'a'].map((key) => pod.put(key, { state: CRASHING })));
    await target.becomes(failing(pod.crashLine('a'), pod.crashLine('b')));
    const before = await target.read();
    assert.deepEqual(
      before.status?.conditions?.filter(({ type }) => type === 'Available'),
      [AVAILABLE],
    );
    assert.deepEqual(before.status.nodeStatuses, nodeStatuses);
    await runPasses(fixture, before, 2);
    assert.deepEqual(await target.read(), before);
  });

  test('other versions and the conditions of a ClusterOperator survive, with an Event per change', async () => {
    const created = await fixture.create(clusterOperators, {
      metadata: { name: 'kube-apiserver' },
      spec: {},
    });
    const versions = [
      { name: 'raw-internal', version: '4.19' },
      { name: 'operator', version: '4.19' },
    ];
    const status = { versions, conditions: [AVAILABLE] };
    await fixture.sandbox.kube.patch(clusterOperators, created, { status }, 'status');
    const { target } = await openShiftTarget(fixture, 'KubeAPIServer', { a: UPGRADED });
    await records('kube-apiserver', { 'raw-internal': '4.19', operator: '4.20', 'kube-apiserver': '1.34' });
    await runPasses(fixture, target.created);
    assert.deepEqual({ ...(await operatorOf('kube-apiserver'))?.status, versions }, status);
    const prefix = 'Normal OperatorVersionChanged: clusteroperator/kube-apiserver version';
    assert.deepEqual(await target.events(), [
      `${prefix} "kube-apiserver" changed from "" to "1.34"`,
      `${prefix} "operator" changed from "4.19" to "4.20"`,
    ]);
  });

  test('nothing is written while it is Unmanaged or Removed', async () => {
    const { pod, target } = await openShiftTarget(fixture, 'Etcd', { a: {} });
    await target.becomes(HEALTHY);
    for (const [off, on, state] of [
      ['Unmanaged', 'Managed', CRASHING],
      ['Removed', 'Force', undefined],
    ] as const) {
      await target.patch({ spec: { managementState: off } });
      const before = await target.read();
      await pod.put('a', { state });
      await runPasses(fixture, before);
      assert.deepEqual(await target.read(), before);
      await target.patch({ spec: { managementState: on } });
      await target.becomes(state ? failing(pod.crashLine('a')) : HEALTHY);
    }
  });

  test('a missing pod is Pending during its grace, and a refused one degrades it', async () => {
    const { kind, pod, target } = await openShiftTarget(fixture, 'Etcd', { a: undefined });
    await passes('the wait', async () => {
      const { phase, message } = kind.summarise(await target.read());
      assert.deepEqual([phase, message], ['Pending', `Waiting for a ready pod on ${pod.node('a')}`]);
    });
    await pod.put('a', REFUSED);
    await target.becomes(failing(...pod.refusedLines('a')));
  });

  test('a version that is not set is not recorded', async () => {
    await openShiftTarget(fixture, 'KubeScheduler', { a: UPGRADED });
    await records('kube-scheduler', { 'kube-scheduler': '1.34' });
  });

  for (const manager of ['kube-apiserver-StaticPodState', 'cluster-kube-apiserver-operator']) {
    test(`a condition left by ${manager} is taken over, and loses its reason`, async () => {
      const { target } = await openShiftTarget(fixture, 'KubeAPIServer', { a: {} });
      await target.becomes(HEALTHY);
      const left = { type: 'StaticPodsDegraded', ...failing('stale'), lastTransitionTime: LONG_AGO };
      const manifest = { metadata: { name: 'cluster' }, status: { conditions: [left] } };
      await fixture.sandbox.kube.apply(target.resource, manifest, manager, 'status');
      await runPasses(fixture, target.created);
      await target.is(HEALTHY);
      assert.match(
        JSON.stringify((await target.read()).metadata),
        /"manager":"kube-apiserver-StaticPodState"/,
      );
    });
  }

  test('a kind whose pods are outside --namespaces is left alone', async () => {
    const { target } = await openShiftTarget(fixture, 'KubeControllerManager', {});
    await (await openShiftTarget(fixture, 'Etcd', {})).target.becomes(HEALTHY);
    assert.equal(await target.condition(), undefined);
  });
});
