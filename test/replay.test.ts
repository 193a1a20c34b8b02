import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyFromJSON } from '@temporalio/common/proto-utils';
import { Worker } from '@temporalio/worker';
import { DELIVERY_WORKFLOW } from '../src/api/notifications/delivery.js';
import { REQUEST_FAILED } from '../src/api/request.js';
import { KINDS } from '../src/operator/kinds.js';
import { packageFile } from '../src/sandbox/sandglass.js';
import { WORKFLOW_BUNDLE } from '../src/temporal/worker.js';
import { installTestRuntime } from './support/time-skipping.js';

const FOLDER = packageFile('test/histories');

type Events = NonNullable<ReturnType<typeof historyFromJSON>['events']>;

const stepsOf = (events: Events) =>
  events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType?.name ?? []);
const labelsOf = (events: Events) =>
  events.map(({ userMetadata }) => Buffer.from(userMetadata?.summary?.data ?? []).toString());
const cancels = (step: string) => (events: Events) =>
  events.some((event) => event.workflowExecutionCancelRequestedEventAttributes) &&
  stepsOf(events).includes(step);

/** What came first after the step that found a failure of the request: another step, or a pause before the same. */
function afterRequestFailed(events: Events): Events[number] | undefined {
  const failedAt = events.findIndex(
    ({ activityTaskFailedEventAttributes: failed }) =>
      failed?.failure?.applicationFailureInfo?.type === REQUEST_FAILED,
  );
  const later = failedAt < 0 ? [] : events.slice(failedAt);
  return later.find(
    (event) => event.activityTaskScheduledEventAttributes ?? event.timerStartedEventAttributes,
  );
}

const MUST_BE_SHOWN: Record<string, (events: Events) => boolean> = {
  'a step that Temporal retried': (events) =>
    events.some(
      ({ activityTaskStartedEventAttributes: started }) => started?.lastFailure && started.attempt! > 1,
    ),
  'a step that failed, and that the workflow retried after a pause'(events) {
    const failedAt = events.findIndex((event) => event.activityTaskFailedEventAttributes);
    const pausedUntil = events.findIndex((event, at) => at > failedAt && event.timerFiredEventAttributes);
    const [failed, next] = [stepsOf(events.slice(0, failedAt)).at(-1), stepsOf(events.slice(pausedUntil))[0]];
    return failedAt >= 0 && pausedUntil >= 0 && failed === next;
  },
  'a step that fails with its request, and is not retried': (events) =>
    Boolean(afterRequestFailed(events)?.activityTaskScheduledEventAttributes),
  'such a step that the first release has retried': (events) =>
    Boolean(afterRequestFailed(events)?.timerStartedEventAttributes),
  'a cancellation that aborts a release': cancels('BatchRelease.cancel'),
  'a cancellation that rolls an OpsRequest back': cancels('OpsRequest.rollBack'),
  'a cancellation that waits for a failing step'(events) {
    const cancelledAt = events.findIndex((event) => event.workflowExecutionCancelRequestedEventAttributes);
    const passedOnAt = events.findIndex((event) => stepsOf([event])[0]?.endsWith('.cancel'));
    const between = cancelledAt < 0 ? [] : events.slice(cancelledAt, passedOnAt);
    return between.some((event) => event.activityTaskFailedEventAttributes);
  },
  'a cancellation that dismisses a step': (events) =>
    events.some((event) => event.activityTaskCancelRequestedEventAttributes),
  'a cancellation that is ignored': cancels('ImageNamespace.cancel'),
  'a run that continues as new': (events) =>
    Boolean(events.at(-1)!.workflowExecutionContinuedAsNewEventAttributes),
  'a run that was continued': ([first]) =>
    Boolean(first!.workflowExecutionStartedEventAttributes!.continuedExecutionRunId),
  'a delivery that fails, tries again, sends a summary and continues as new'(events) {
    const labels = labelsOf(events);
    return (
      ['"Wait to try again"', '"Send a summary"'].every((label) => labels.includes(label)) &&
      Boolean(events.at(-1)!.workflowExecutionContinuedAsNewEventAttributes)
    );
  },
  'a wait for a route to be in force': (events) =>
    labelsOf(events).some((label) => label.includes('until all requests go to Service')),
  'a run with branches side by side, a hold and an undo': (events) =>
    ['Begin long, job', 'Held at sign-off', 'undo first'].every((part) =>
      labelsOf(events).some((label) => label.includes(part)),
    ),
  'a switchover call': (events) => stepsOf(events).includes('OpsRequest.call'),
  'an OpsRequest that expires': (events) => stepsOf(events).includes('OpsRequest.expire'),
};

describe('recorded histories', () => {
  const files = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.json'),
  );
  const read = (file: string) => historyFromJSON(JSON.parse(readFileSync(join(FOLDER, file), 'utf8')));
  const errors = new Map<string, Error | undefined>();

  before(async () => {
    installTestRuntime();
    const histories = files.map((file) => ({ workflowId: file, history: read(file) }));
    // One with a step that the code lacks, to show that replay notices.
    const altered = read(files[0]!);
    const step = altered.events!.find((event) => event.activityTaskScheduledEventAttributes)!;
    step.activityTaskScheduledEventAttributes!.activityType = { name: 'retired' };
    histories.push({ workflowId: 'altered', history: altered });

    const results = Worker.runReplayHistories({ workflowBundle: { codePath: WORKFLOW_BUNDLE } }, histories);
    for await (const { workflowId, error } of results) errors.set(workflowId, error);
  });

  for (const file of files) {
    it(`${file} replays against the built workflows`, () => {
      assert.ok(errors.has(file));
      assert.ifError(errors.get(file));
    });
  }

  it('a history whose steps differ from the code does not replay', () => {
    assert.equal(errors.get('altered')?.name, 'DeterminismViolationError');
  });

  it('every kind of request, and every long-lived kind, has an open one', () => {
    const open = files
      .map((file) => read(file).events!)
      .filter(
        (events) =>
          !Object.keys(events.at(-1)!).some((key) => /^workflowExecution(Completed|Failed)/.test(key)),
      );
    const types = open.map(([first]) => first!.workflowExecutionStartedEventAttributes!.workflowType!.name);
    // Checking a definition or an Approval takes one step, and never waits.
    const waiting = KINDS.map(({ routes }) => routes.kind.workflowType).filter(
      (type) => type !== 'opsDefinition' && type !== 'approval',
    );
    assert.deepEqual(new Set(types), new Set([...waiting, DELIVERY_WORKFLOW]));
  });

  for (const [what, isIn] of Object.entries(MUST_BE_SHOWN)) {
    it(`one of them has ${what}`, () => {
      assert.ok(files.some((file) => isIn(read(file).events!)));
    });
  }

  it('every kind has one', () => {
    const types = files.map(
      (file) => read(file).events?.[0]?.workflowExecutionStartedEventAttributes?.workflowType?.name,
    );
    const kinds = KINDS.map(({ routes }) => routes.kind.workflowType);
    assert.deepEqual(new Set(types), new Set([...kinds, DELIVERY_WORKFLOW]));
  });
});
