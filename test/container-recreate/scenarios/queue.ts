import assert from 'node:assert/strict';
import { containerRecreateRequests } from '../../../src/api/container-recreate/wire.js';
import { addKruiseDaemonNode } from '../../stand-ins/kruise/daemon.js';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from './fixture/fixture.js';
import { execHook, TestPod } from './fixture/pod.js';
import { BOTH, restarted, submit, type TestRequest } from './fixture/request.js';

/** The resource version at which it first had this phase. */
function versionAt({ history }: TestRequest, phase: string) {
  const first = history.versions.find((object) => object.status?.phase === phase);
  return Number(first?.metadata.resourceVersion);
}

export function queue(scenario: Scenario): void {
  for (const agent of ['our agent', 'kruise-daemon']) {
    scenario(`with ${agent}, two requests for one Pod take turns unaided`, async (fixture) => {
      const node = agent === 'our agent' ? fixture.node : await addKruiseDaemonNode(fixture);
      const pod = await TestPod.ready(fixture, { node });
      await pod.keepAppUnready(true);
      const both = await Promise.all([submit(pod), submit(pod)]);
      const inPhase = (phase: string) => both.find(({ history }) => history.latest?.status?.phase === phase);
      const first = await eventually('one to start', () => inPhase('Recreating'));
      const second = await eventually('the other to wait', () => inPhase('Pending'));
      assert.match((await second.event('Queued')).message ?? '', new RegExp(first.ref.name));
      await pod.keepAppUnready(false);

      for (const request of both) assert.equal((await request.finished()).message, undefined);
      // Our agent completes a request in one write when nothing is left to do.
      const secondStart = versionAt(second, 'Recreating') || versionAt(second, 'Completed');
      assert.ok(versionAt(first, 'Completed') < secondStart);
    });
  }

  scenario('a request is answered while the hook of a deleted one still runs', async (fixture) => {
    const pod = await TestPod.ready(fixture, {
      app: execHook('sleep', '600'),
      spec: { terminationGracePeriodSeconds: 600 },
    });
    const deleted = await submit(pod);
    await eventually('the hook', () => pod.execs()[0]);
    await fixture.kube.delete(containerRecreateRequests, deleted.ref);
    const request = await submit(pod, { containers: [{ name: 'side' }] });
    await request.reaches('Pending');
    await pod.crash('app');
    await request.succeeds([restarted('side')]);
    await deleted.gone();
    assert.deepEqual(pod.stopped(), ['side']);
  });

  scenario('a container added to a waiting request is not stopped', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    await pod.keepAppUnready(true);
    const ahead = await submit(pod);
    await ahead.awaitsReadiness();
    const request = await submit(pod, { strategy: { forceRecreate: true } });
    const { spec, status } = await request.reaches('Pending');
    assert.equal(status?.message, `waiting for request ${ahead.ref.name} to finish`);

    const side = { name: 'side', statusContext: await pod.container('side') };
    for (const containers of [[...spec!.containers, side], BOTH]) {
      const { metadata } = await request.edit({ spec: { containers } });
      const restored = await request.history.until(
        'the edit to be undone',
        (each) => each.metadata.generation! > metadata.generation!,
      );
      assert.deepEqual(restored.spec, spec);
    }
    assert.equal((await request.event('EditUndone')).type, 'Warning');
    await pod.keepAppUnready(false);
    await request.succeeds();
    assert.deepEqual(pod.stopped(), ['app', 'app']);
  });
}
