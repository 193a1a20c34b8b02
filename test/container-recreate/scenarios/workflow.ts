import assert from 'node:assert/strict';
import { WorkflowFailedError } from '@temporalio/client';
import { TestPod } from './fixture/pod.js';
import { submit } from './fixture/request.js';
import type { Scenario, World } from './fixture/world.js';

async function midway(world: World) {
  const pod = await TestPod.ready(world, { gated: true });
  await pod.keepAppUnready(true);
  const request = await submit(pod, { strategy: { forceRecreate: true, unreadyGracePeriodSeconds: 0 } });
  await request.awaitsReadiness();
  const carriesOn = async () => {
    await pod.keepAppUnready(false);
    await request.succeeds();
    await request.tidied();
    await pod.backInService();
    assert.deepEqual(pod.stopped(), ['app']);
    assert.equal(await request.workflowEnding(), 'COMPLETED');
  };
  return { request, carriesOn };
}

export function workflow(scenario: Scenario): void {
  scenario('cancelling the workflow gives a Warning, and the request carries on', async (world) => {
    const { request, carriesOn } = await midway(world);
    await request.workflow.cancel();
    assert.equal((await request.event('CancelIgnored')).type, 'Warning');
    await carriesOn();
  });

  scenario('terminating the workflow only restarts the run', async (world) => {
    const { request, carriesOn } = await midway(world);
    const { runId } = await request.workflow.describe();
    await request.workflow.terminate();
    await carriesOn();
    assert.notEqual((await request.workflow.describe()).runId, runId);
  });

  scenario("a failed request's workflow fails with its message", async (world) => {
    const pod = await TestPod.ready(world);
    pod.node.onStop(pod.ref.uid, 'app', { error: 'device busy' });
    for (const options of [{}, { podName: 'absent' }]) {
      const request = await submit(pod, options);
      const { message } = await request.finished();
      await assert.rejects(
        request.workflow.result(),
        (error) => error instanceof WorkflowFailedError && error.cause?.message === message,
      );
    }
  });
}
