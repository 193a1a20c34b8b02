import assert from 'node:assert/strict';
import proto from '@temporalio/proto';
import { workflowIdOf } from '../../src/api/request.js';
import { Runs, type RunsOptions } from '../../src/temporal/runs.js';
import type { Dispatcher } from '../../src/watchers/dispatcher.js';
import { Resync } from '../../src/watchers/resync.js';
import { log } from '../kube/helpers.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { eventually } from '../support/eventually.js';
import { Fixture, uniqueName } from '../support/fixture.js';

const { WorkflowTaskFailedCause } = proto.temporal.api.enums.v1;

/** A run whose worker is played by the test. */
async function startRun(fixture: Fixture) {
  const client = fixture.temporal;
  const { namespace } = client.options;
  const taskQueue = uniqueName('health');
  const request = {
    ref: { kind: 'Job', name: taskQueue, uid: 'u' },
    workflowType: 'job',
    target: '',
    hasWork: true,
  };
  const workflowId = workflowIdOf(request.ref);
  const run = await client.workflow.start('job', { workflowId, taskQueue, workflowTaskTimeout: '2s' });
  fixture.defer(() => run.terminate().catch(() => undefined));

  const runs = new Runs({ temporal: { client }, taskQueue } as RunsOptions);
  const dispatcher = { retainStarted: () => undefined, takeSignalled: () => [], wake: () => undefined };
  const options = { runs, intervalMs: 1000, log, onReplaced: () => undefined };
  const resync = new Resync({ ...options, dispatcher: dispatcher as unknown as Dispatcher });

  const pending = async () => (await run.describe()).raw.pendingWorkflowTask;
  const take = () =>
    eventually('a task', async () => {
      const task = await client.withDeadline(Date.now() + 30_000, () =>
        client.workflowService.pollWorkflowTaskQueue({ namespace, taskQueue: { name: taskQueue } }),
      );
      return task.attempt > 0 && task;
    });
  return {
    signal: () => runs.signal(workflowId, ['test']),
    /** Takes tasks and answers none, until that attempt is due. */
    async timeOutUntil(attempt: number) {
      while ((await take()).attempt < attempt - 1);
      await eventually(`attempt ${attempt}`, async () => (await pending())?.attempt === attempt);
    },
    /** Fails the next task, and resolves to its attempt. */
    async fail(cause = WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_NON_DETERMINISTIC_ERROR) {
      const { taskToken, attempt } = await take();
      await client.workflowService.respondWorkflowTaskFailed({ namespace, taskToken, cause });
      return attempt;
    },
    async statusAfterResync() {
      await resync.run([request], new AbortController().signal);
      return (await run.describe()).status.name;
    },
  };
}

describe('the resync of a run whose workflow task gets nowhere', () => {
  const concurrent = concurrently();
  const test = (title: string, body: (run: Awaited<ReturnType<typeof startRun>>) => Promise<void>) =>
    concurrent(title, async () => {
      const fixture = new Fixture(await simulatedCluster());
      await startRun(fixture)
        .then(body)
        .finally(() => fixture.close());
    });

  test('replaces it if the task failed, though the SDK lets later attempts time out', async (run) => {
    await run.fail();
    assert.equal(await run.statusAfterResync(), 'RUNNING');
    await run.timeOutUntil(4);
    assert.equal(await run.statusAfterResync(), 'TERMINATED');
  });

  test('keeps it if the task only timed out, and replaces it when that turns out to hide a failure', async (run) => {
    await run.timeOutUntil(4);
    assert.equal(await run.statusAfterResync(), 'RUNNING');
    assert.equal(await run.fail(), 1, 'the SDK reports the failure of a first attempt only');
    await run.timeOutUntil(4);
    assert.equal(await run.statusAfterResync(), 'TERMINATED');
  });

  test('keeps it if the failure was only a race with a signal', async (run) => {
    await run.fail(WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_UNHANDLED_COMMAND);
    await run.timeOutUntil(4);
    assert.equal(await run.statusAfterResync(), 'RUNNING');
  });

  test('lets the attempts of a task that keeps timing out add up, and replaces it at the eleventh', async (run) => {
    for (let round = 0; round < 3; round++) {
      await run.signal();
      await run.timeOutUntil(2);
    }
    // These leave no event either, and spare us the ever longer timeouts.
    while ((await run.fail()) < 9);
    assert.equal(await run.statusAfterResync(), 'RUNNING');
    assert.equal(await run.fail(), 10);
    assert.equal(await run.statusAfterResync(), 'TERMINATED');
  });
});
