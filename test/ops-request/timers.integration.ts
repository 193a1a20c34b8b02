import assert from 'node:assert/strict';
import { DAY, HOUR, MINUTE } from '../../src/api/core/time.js';
import { Annotation, opsRequests, type Phase } from '../../src/api/ops-request/wire.js';
import { opsRequest } from '../../src/domain/ops-request/lifecycle.js';
import { PREFIX } from '../../src/sandbox/kubeblocks/behaviour.js';
import { simulatedCluster } from '../support/cluster.js';
import { together } from '../support/concurrently.js';
import { eventually } from '../support/eventually.js';
import { SkippingTemporal } from '../support/skipping-temporal.js';
import type { Clock, RequestRun } from '../support/time-skipping.js';
import { endsAt } from './fixture/deadline.js';
import { OpsFixture } from './fixture/fixture.js';
import { detailsOf, type TestRequest } from './fixture/request.js';
import { standInOn } from './fixture/stand-in.js';
import { withVolume } from './scenarios/helpers.js';

const NAMESPACE = 'ops-timers';
const behaving = (key: string, value: string) => ({ annotations: { [PREFIX + key]: value } });

describe('OpsRequest timers', () => {
  let fixture: OpsFixture;
  let temporal: SkippingTemporal;

  const inTurn = together('timers', {
    async before() {
      fixture = new OpsFixture(await standInOn(await simulatedCluster(), [NAMESPACE]), NAMESPACE);
      fixture.defer(() => fixture.backend.stop());
      await fixture.open();
      temporal = await SkippingTemporal.start(fixture.sandbox);
      fixture.defer(() => temporal.stop());
    },
    after: () => fixture.close(),
  });

  function test(title: string, body: (clock: Clock) => Promise<void>) {
    inTurn(title, () => body(temporal.clock()));
  }

  const start = async (clock: Clock, request: TestRequest) => clock.start(opsRequest, await request.read());
  const phaseOf = async (request: TestRequest) => (await request.read()).status?.phase;
  const startOf = async (request: TestRequest) => Date.parse((await request.read()).status!.startTimestamp!);

  /** Stands in for the watcher while pods move. */
  function wakeUntil(run: RequestRun, request: TestRequest, phase: Phase) {
    return eventually(`${request.name} to be ${phase}`, async () => {
      if ((await run.status()) === 'RUNNING') await run.wake();
      return (await phaseOf(request)) === phase;
    });
  }

  test('a timeout of 2 h counts from the start, not from a day in the queue, and can be edited', async (clock) => {
    const cluster = await fixture.cluster({ components: [{ replicas: 1 }] });
    await cluster.hold(1);
    const scaling = [{ componentName: 'main', scaleOut: { replicaChanges: 1 } }];
    const head = await cluster.request({ type: 'HorizontalScaling', horizontalScaling: scaling });
    const headRun = await start(clock, head);
    const request = await cluster.restart({ timeoutSeconds: 3600, force: true, enqueueOnForce: true });
    const run = await start(clock, request);
    await clock.advanceTo((await clock.now()) + DAY);
    assert.equal(await phaseOf(request), 'Pending');

    await head.cancel();
    await wakeUntil(headRun, head, 'Cancelled');
    await cluster.hold(0);
    await wakeUntil(run, request, 'Running');
    await request.patch({ spec: { timeoutSeconds: 7200 } });
    await run.wake();
    await endsAt(clock, (await startOf(request)) + 2 * HOUR, request, 'Running', 'Aborted');
    assert.match(await request.ends('Aborted', 'Aborted'), /change stands/);
    assert.equal(await cluster.queue(), undefined);
    assert.equal(await run.status(), 'FAILED');
  });

  test('a request waits 60 s for a Cluster in the wrong phase, and then fails', async (clock) => {
    const cluster = await fixture.cluster({ components: [{ replicas: 1 }] });
    await cluster.edit(({ spec }) => (spec.componentSpecs![0]!.stop = true));
    await cluster.phase('Stopped');
    const request = await cluster.restart({ preConditionDeadlineSeconds: 60 });
    await start(clock, request);
    const since = Date.parse((await request.read()).metadata.annotations![Annotation.queueEndTime]!);
    await endsAt(clock, since + MINUTE, request, 'Pending', 'Failed');
    assert.match(await request.refused(), /preConditionDeadlineSeconds/);
  });

  for (const [field, componentName, phase] of [
    ['ttlSecondsAfterSucceed', 'main', 'Succeed'],
    ['ttlSecondsAfterUnsuccessfulCompletion', 'absent', 'Failed'],
  ] as const) {
    test(`${field} of 30 days deletes the request then and no sooner, even in a new run`, async (clock) => {
      const cluster = await fixture.cluster({ components: [{ replicas: 1 }] });
      const request = await cluster.request({
        type: 'Start',
        start: [{ componentName }],
        [field]: 30 * 86_400,
      });
      const first = await start(clock, request);
      await wakeUntil(first, request, phase);
      const dueAt = Date.parse((await request.read()).status!.completionTimestamp!) + 30 * DAY;
      await clock.advanceTo(dueAt - 10 * DAY);
      await first.handle.terminate();
      await start(clock, request);

      await clock.justBefore(dueAt);
      assert.equal((await request.read()).metadata.deletionTimestamp, undefined);
      await clock.justAfter(dueAt);
      assert.equal(await fixture.kube.find(opsRequests, request.ref), undefined);
    });
  }

  test('a TTL keeps a request that Argo CD manages, and says why', async (clock) => {
    const cluster = await fixture.cluster({ components: [{ replicas: 1 }] });
    const annotations = { 'argocd.argoproj.io/tracking-id': 'shop' };
    const request = await cluster.request({ type: 'Start', ttlSecondsAfterSucceed: 60 }, { annotations });
    const run = await start(clock, request);
    await wakeUntil(run, request, 'Succeed');
    await clock.advanceTo((await clock.now()) + HOUR);
    assert.equal(await run.status(), 'COMPLETED');
    assert.equal(opsRequest.hasWork(await request.read()), false);
    assert.match((await request.event('TtlIgnored')).message!, /Argo CD/);
  });

  test('a volume that does not grow fails its request after 30 minutes', async (clock) => {
    const components = [withVolume()];
    const cluster = await fixture.cluster({ components, metadata: behaving('tasks', 'hold') });
    const volumeExpansion = [
      { componentName: 'main', volumeClaimTemplates: [{ name: 'data', storage: '11Gi' }] },
    ];
    const request = await cluster.request({ type: 'VolumeExpansion', volumeExpansion });
    await start(clock, request);
    await endsAt(clock, (await startOf(request)) + 30 * MINUTE, request, 'Running', 'Failed');
    assert.match(await request.ends('Failed', 'OpsRequestFailed'), /PVC\/data-/);
  });

  test('a switchover that moves no role fails after 5 minutes, with one call', async (clock) => {
    const cluster = await fixture.cluster({
      components: [{ componentDef: 'replicated' }],
      metadata: behaving('switchover', 'ignore'),
    });
    const switchover = [{ componentName: 'main', instanceName: cluster.podName(0) }];
    const request = await cluster.request({ type: 'Switchover', switchover });
    await start(clock, request);
    const calledAt = Date.parse(detailsOf(await request.read())[0]!.startTime!);
    await endsAt(clock, calledAt + 5 * MINUTE, request, 'Running', 'Failed');
    assert.match(await request.ends('Failed', 'OpsRequestFailed'), /No role moved/);
    assert.equal((await fixture.backend.switchoverCalls(NAMESPACE, cluster.name)).length, 1);
  });
});
