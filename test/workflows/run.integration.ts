import assert from 'node:assert/strict';
import { heartbeat } from '@temporalio/activity';
import type { WorkflowHandle } from '@temporalio/client';
import { ApplicationFailure } from '@temporalio/common';
import { NativeConnection, Worker } from '@temporalio/worker';
import {
  AFTER_OUTAGE,
  CHANGED_SIGNAL,
  HEARTBEAT_EVERY_MS,
  OUTAGE_MS,
  type StepInput,
} from '../../src/api/request.js';
import { WORKFLOW_BUNDLE } from '../../src/temporal/worker.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { eventually } from '../support/eventually.js';
import { Fixture, uniqueName } from '../support/fixture.js';
import { installTestRuntime } from '../support/time-skipping.js';

const TASK_QUEUE = 'scripted-steps';
const DONE = { stage: 'Gone' };
const forbidden = () => ApplicationFailure.nonRetryable('forbidden');

interface Step {
  name: string;
  input: StepInput;
  /** An error fails the step. */
  end: (result: unknown) => void;
  result: Promise<unknown>;
}

/** The shortest procedure, which is one `check`, with steps that end when and as the test says. */
describe('a run', () => {
  const asked = new Map<string, Step[]>();
  const test = concurrently();
  let fixture: Fixture;

  const scripted = (name: string) => async (input: StepInput) => {
    const steps = asked.get(input.request.name)!;
    // On a busy machine Temporal may take an attempt for dead, and the next is then the same step.
    const isSame = (step: Step) => step.name === name && step.input.now === input.now;
    if (!steps.some(isSame)) {
      let end!: Step['end'];
      const result = new Promise((resolve) => (end = resolve));
      steps.push({ name, input, end, result });
    }
    const beating = setInterval(heartbeat, HEARTBEAT_EVERY_MS);
    const result = await steps.find(isSame)!.result;
    clearInterval(beating);
    if (result instanceof Error) throw result;
    return result;
  };

  before(async () => {
    installTestRuntime();
    fixture = new Fixture(await simulatedCluster());
    const connection = await NativeConnection.connect({ address: fixture.sandbox.temporal.address });
    fixture.defer(() => connection.close());
    const worker = await Worker.create({
      connection,
      taskQueue: TASK_QUEUE,
      workflowBundle: { codePath: WORKFLOW_BUNDLE },
      activities: Object.fromEntries(
        ['check', 'cancel', 'hasWork'].map((name) => [`OpsDefinition.${name}`, scripted(name)]),
      ),
      maxHeartbeatThrottleInterval: HEARTBEAT_EVERY_MS,
    });
    const running = worker.run();
    fixture.defer(() => (worker.shutdown(), running));
  });
  after(() => fixture.close());

  async function start(inherited = {}) {
    const request = { kind: 'OpsDefinition', name: uniqueName('run'), uid: 'u' };
    const steps: Step[] = [];
    asked.set(request.name, steps);
    const options = { workflowId: request.name, taskQueue: TASK_QUEUE, args: [{ ...request, ...inherited }] };
    const run = await fixture.temporal.workflow.start('opsDefinition', options);
    fixture.defer(async () => {
      await run.terminate().catch(() => undefined);
      for (const { end } of steps) end(DONE);
    });
    let taken = 0;
    async function next(expected: string): Promise<Step> {
      const step = await eventually(`a ${expected} step`, () => steps[taken]);
      taken++;
      assert.equal(step.name, expected);
      return step;
    }
    return { request, run, next };
  }

  const eventsOf = async (run: WorkflowHandle) => (await run.fetchHistory()).events ?? [];

  test('passes a cancellation on while its step keeps failing, without sitting out the pause', async () => {
    const { run, next } = await start();
    const failing = await next('check');
    await run.cancel();
    failing.end(forbidden());
    const cancel = await next('cancel');
    assert.ok(!(await eventsOf(run)).some((event) => event.timerFiredEventAttributes));

    cancel.end(forbidden());
    (await next('cancel')).end(undefined);
    (await next('check')).end(DONE);
    await run.result();
  });

  test('takes the word of a leader of the first release for an outage, until a step has run', async () => {
    const { request, run, next } = await start();
    const handOver = async (check: Step, change: string) => {
      await run.signal(CHANGED_SIGNAL, [change]);
      check.end({ stage: 'Checked' });
      (await next('hasWork')).end(true);
      return next('check');
    };
    const told = await handOver(await next('check'), AFTER_OUTAGE);
    assert.ok(told.input.now - told.input.dueAt! >= OUTAGE_MS, 'the new run is not late');
    assert.deepEqual(told.input.request, request);
    const { input } = await handOver(told, 'test');
    assert.equal(input.dueAt, input.now);
  });

  test('is late by the outage that a run of the first release hands over', async () => {
    const { request, next } = await start({ outage: { endedAt: 50_000, ms: 40_000 } });
    const { input } = await next('check');
    assert.deepEqual([input.dueAt, input.request], [10_000, request]);
  });

  test('tells its successor of the time for which a step has been failing', async () => {
    const { run, next } = await start();
    const first = await next('check');
    first.end(forbidden());
    let step = await next('check');
    // Temporal suggests a new run soon after the history holds 4 MiB.
    for (let round = 0; step.input.first; round++) {
      assert.ok(round < 20, 'it never continued as new');
      await run.signal(CHANGED_SIGNAL, ['x'.repeat(500_000)]);
      step.end(forbidden());
      step = await next('check');
    }
    assert.equal(step.input.dueAt, first.input.now);
  });
});
