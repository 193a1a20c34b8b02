import assert from 'node:assert/strict';
import { WorkflowFailedError } from '@temporalio/client';
import { eventually } from '../../support/eventually.js';
import type { RestartFixture, Scenario } from './fixture/fixture.js';
import { TestPod } from './fixture/pod.js';
import { submit } from './fixture/request.js';

async function midway(fixture: RestartFixture) {
  const pod = await TestPod.ready(fixture, { gated: true });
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
  scenario('cancelling the workflow gives a Warning, and the request carries on', async (fixture) => {
    const { request, carriesOn } = await midway(fixture);
    await request.workflow.cancel();
    assert.equal((await request.event('CancelIgnored')).type, 'Warning');
    await carriesOn();
  });

  scenario('terminating the workflow only restarts the run', async (fixture) => {
    const { request, carriesOn } = await midway(fixture);
    const { runId } = await request.workflow.describe();
    await request.workflow.terminate();
    // Otherwise a step of the old run, which has yet to hear of its end, could finish the request.
    await eventually('a new run', async () => (await request.workflow.describe()).runId !== runId);
    await carriesOn();
  });

  scenario("a failed request's workflow fails with its message", async (fixture) => {
    const pod = await TestPod.ready(fixture);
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
