import assert from 'node:assert/strict';
import { nodes, pods } from '../../../src/api/core/objects.js';
import { findContainerStatus, hasPodEnded } from '../../../src/domain/core/pod.js';
import { uniqueName } from '../../support/fixture.js';
import type { Scenario } from './fixture/fixture.js';
import { execHook, IMAGE, TestPod } from './fixture/pod.js';
import {
  ACTIVE,
  BOTH,
  filledIn,
  NODE_NAME,
  POD_UID,
  type RequestOptions,
  restarted,
  submit,
  UNREADY,
} from './fixture/request.js';

async function assertRefused(pod: TestPod, options: RequestOptions, message: string) {
  const request = await submit(pod, options);
  assert.equal((await request.finished()).message, message);
  assert.equal((await request.event('Failed')).message, message);
  assert.deepEqual(pod.stopped(), []);
}

export function admission(scenario: Scenario): void {
  scenario('a bare request is filled in by one update, and restarts only its container', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const expected = await filledIn(pod);
    const request = await submit(pod);
    await request.succeeds();

    const first = request.history.versions.find((object) => object.metadata.labels);
    assert.deepEqual(first?.metadata.labels, expected.metadata.labels);
    const { containers, strategy } = expected;
    assert.deepEqual(first.spec, { podName: pod.ref.name, containers, strategy });
    const { metadata } = await request.tidied();
    assert.equal(metadata.generation, 2);
    assert.deepEqual(metadata.labels, { [POD_UID]: pod.ref.uid, [NODE_NAME]: pod.node.name });
    assert.equal((await pod.container('app')).restartCount, 1);
    assert.equal((await pod.container('side')).restartCount, 0);
    assert.equal(await request.workflowEnding(), 'COMPLETED');
  });

  scenario("a spec that cannot work is refused with upstream's message", async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const negative = 'must be non-negative integer';
    const refusals: [RequestOptions, string][] = [
      [{ podName: '' }, 'podName can not be empty'],
      [{ containers: [] }, 'containers list can not be null'],
      [{ activeDeadlineSeconds: 2 }, 'activeDeadlineSeconds can not be less than 3s'],
      [{ strategy: { terminationGracePeriodSeconds: -1 } }, `terminationGracePeriodSeconds ${negative}`],
      [{ strategy: { unreadyGracePeriodSeconds: -1 } }, `unreadyGracePeriodSeconds ${negative}`],
      [{ strategy: { failurePolicy: 'Retry' } }, 'unknown failurePolicy Retry'],
      [
        { containers: Array.from({ length: 201 }, (_, index) => ({ name: `c${index}` })) },
        'spec.containers has 201 entries, and the limit is 200',
      ],
      [
        { metadata: { annotations: { note: 'x'.repeat(255 * 1024) } } },
        'metadata.annotations has 261124 bytes, and the limit is 131072',
      ],
      [{ podName: 'absent' }, 'no found Pod named absent'],
      [{ containers: [...BOTH, { name: 'app' }] }, 'can not recreate app multi times'],
      [{ containers: [...BOTH, { name: 'db' }] }, 'container db not found in Pod'],
    ];
    await Promise.all(refusals.map(([options, message]) => assertRefused(pod, options, message)));
  });

  scenario("a Pod that cannot be worked on is refused with upstream's message", async (fixture) => {
    const inactive = 'not allowed to recreate containers in an inactive Pod';
    const ended = await TestPod.create(fixture, {
      spec: { restartPolicy: 'Never' },
      behaviour: { 'run-for': '10' },
    });
    await ended.history.until('the pod to end', hasPodEnded);
    await assertRefused(ended, {}, inactive);

    const deleting = await TestPod.ready(fixture, { behaviour: { 'stop-after': '600000' } });
    await fixture.kube.delete(pods, deleting.ref, { graceSeconds: 600 });
    await assertRefused(deleting, {}, inactive);

    const unscheduled = await TestPod.create(fixture, {
      spec: { nodeName: undefined, schedulerName: 'none' },
    });
    await assertRefused(unscheduled, {}, 'not allowed to recreate containers in a pending Pod');
    await fixture.kube.delete(pods, unscheduled.ref);

    const orphan = await TestPod.create(fixture, { spec: { nodeName: 'lost' } });
    await assertRefused(orphan, {}, 'failed to get Node lost: nodes "lost" not found');

    const unpulled = await TestPod.create(fixture, { app: { image: 'busybox:missing' } });
    await unpulled.history.until('a status', (pod) => findContainerStatus(pod, 'app'));
    const noId = 'no containerID in app containerStatus, maybe the container has not been initialized';
    await assertRefused(unpulled, {}, noId);
  });

  scenario('a container that would not start again is refused, filled in or not', async (fixture) => {
    const pod = await TestPod.ready(fixture, { spec: { restartPolicy: 'Never' } });
    const message = 'container app has the restartPolicy Never, so it would not start again';
    for (const options of [{}, await filledIn(pod)]) await assertRefused(pod, options, message);
  });

  scenario('a Pod that may not be annotated is restarted all the same, with a Warning', async (fixture) => {
    const pod = await TestPod.ready(fixture, {
      app: { volumeMounts: [{ name: 'settings', mountPath: '/file', subPath: 'file' }] },
      spec: { volumes: [{ name: 'settings', configMap: { name: 'settings' } }] },
    });
    fixture.operatorApi.faults.add(({ method, path }) =>
      method === 'PATCH' && path.endsWith(`/pods/${pod.ref.name}`) ? 403 : undefined,
    );
    const request = await submit(pod);
    await request.succeeds();
    assert.equal((await request.event('VolumesNotSynced')).type, 'Warning');
  });

  scenario('a failed read is retried, not refused', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    let failures = 0;
    fixture.operatorApi.faults.add(({ path }) =>
      path.endsWith(`/pods/${pod.ref.name}`) && failures++ < 2 ? 500 : undefined,
    );
    await (await submit(pod)).succeeds();
    assert.ok(failures > 2);
  });

  scenario('a pod name that is no name is refused like any absent Pod', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const names = ['../x', 'a/b', '..', `${pod.ref.name}/status`, `${pod.ref.name}?x`, 'é'.repeat(300)];
    await Promise.all(
      names.map((podName) => assertRefused(pod, { podName }, `no found Pod named ${podName}`)),
    );
  });

  scenario('a Pod on a node whose name fits no label is refused', async (fixture) => {
    const nodeName = 'n'.repeat(64);
    const { metadata } = await fixture.kube.create(nodes, { metadata: { name: nodeName } });
    fixture.defer(() => fixture.kube.delete(nodes, metadata));
    const pod = await TestPod.create(fixture, { spec: { nodeName } });
    fixture.defer(() => fixture.kube.delete(pods, pod.ref, { graceSeconds: 0 }));
    await assertRefused(pod, {}, `the name of Node ${nodeName} is too long for label ${NODE_NAME}`);
  });

  for (const labelled of [false, true]) {
    scenario(`${labelled ? 'with' : 'without'} labels, only the Pod's own hook is run`, async (fixture) => {
      const pod = await TestPod.ready(fixture, { app: execHook('echo', 'pod') });
      const { metadata, containers } = await filledIn(pod);
      const own = { preStop: { exec: { command: ['echo', 'request'] } }, ports: [{ containerPort: 81 }] };
      const request = await submit(pod, {
        containers: containers.map((container) => ({ ...container, ...own })),
        ...(labelled && { metadata }),
      });
      await request.succeeds();
      assert.deepEqual(
        pod.execs().map(({ command }) => command),
        [['echo', 'pod']],
      );
      if (labelled) return;
      const copy = (await request.read())?.spec?.containers[0];
      assert.deepEqual([copy?.preStop, copy?.ports], [{ exec: { command: ['echo', 'pod'] } }, undefined]);
    });
  }

  scenario('labels that name another Pod or node stop nothing', async (fixture) => {
    const [pod, other] = await Promise.all([TestPod.ready(fixture), TestPod.ready(fixture)]);
    await assertRefused(pod, await filledIn(other), 'pod has gone');
    assert.deepEqual(other.stopped(), []);

    const elsewhere = await filledIn(pod);
    elsewhere.metadata.labels[NODE_NAME] = 'elsewhere';
    const message = `label ${NODE_NAME} is "elsewhere", but the Pod is on node "${pod.node.name}"`;
    await assertRefused(pod, elsewhere, message);
  });

  scenario('a filled-in request that loses its Pod before admission keeps its states', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    await pod.keepAppUnready(true);
    const name = uniqueName('crr');
    const blind = ({ path }: { path: string }) => (path.endsWith(`/${name}`) ? 500 : undefined);
    fixture.operatorApi.faults.add(blind);
    const options = await filledIn(pod);
    const request = await submit(pod, { ...options, metadata: { ...options.metadata, name } });
    await request.awaitsReadiness();
    await fixture.kube.delete(pods, pod.ref, { graceSeconds: 0 });
    fixture.operatorApi.faults.delete(blind);

    assert.deepEqual((await request.finished()).containerRecreateStates, [
      { name: 'app', phase: 'Failed', message: 'pod has gone', isKilled: true },
    ]);
  });

  scenario('a native sidecar restarts, and an ordinary init container is refused', async (fixture) => {
    const initContainers = [
      { name: 'setup', image: IMAGE },
      { name: 'proxy', image: IMAGE, restartPolicy: 'Always' },
    ];
    const pod = await TestPod.ready(fixture, { spec: { initContainers } });
    await assertRefused(
      pod,
      { containers: [{ name: 'setup' }] },
      'not found setup containerStatus in Pod Status',
    );
    await (await submit(pod, { containers: [{ name: 'proxy' }] })).succeeds([restarted('proxy')]);
    assert.equal((await pod.container('proxy')).restartCount, 1);
  });

  scenario('a manifest copied from a finished request drains and restarts again', async (fixture) => {
    const pod = await TestPod.ready(fixture, { gated: true });
    const original = await submit(pod, { strategy: { unreadyGracePeriodSeconds: 1 } });
    const { spec, metadata } = await original.tidied();
    assert.equal(metadata.labels?.[ACTIVE], undefined);
    const { labels, annotations } = metadata;
    const copy = await submit(pod, { ...spec, metadata: { labels, annotations } });
    await copy.succeeds();
    assert.notEqual((await copy.tidied()).metadata.annotations?.[UNREADY], annotations?.[UNREADY]);
    await copy.event('Draining');
    assert.deepEqual(pod.stopped(), ['app', 'app']);
  });
}
