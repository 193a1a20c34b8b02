import assert from 'node:assert/strict';
import { ApplicationFailure } from '@temporalio/common';
import { MockActivityEnvironment } from '@temporalio/testing';
import { pino } from 'pino';
import { createActivities } from '../../src/activities/engine/activities.js';
import { remarksOn } from '../../src/activities/engine/remarks.js';
import { withAction } from '../../src/api/core/audit.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import { REQUEST_FAILED, type RequestKind, requestRefOf, type StepResult } from '../../src/api/request.js';
import type { KubeClient } from '../../src/kube/client.js';
import { configMaps, object } from '../kube/helpers.js';

const kind: RequestKind = {
  resource: configMaps,
  workflowType: 'kind',
  annotations: [],
  hasWork: () => false,
  targetOf: () => '',
  summarise: () => ({ title: '', phase: '' }),
};

const being = (type: string): KubeObject & { status: object } => ({
  ...object('web'),
  status: { conditions: [{ type, status: 'True', reason: 'Any', message: 'from the condition' }] },
});

describe("a step's remarks", () => {
  const cases: [condition: string, result: Partial<StepResult>, failure: string | undefined][] = [
    ['Reconciling', {}, undefined],
    ['Stalled', {}, 'from the condition'],
    ['Reconciling', { outcome: 'Aborted', message: 'too late' }, 'too late'],
    ['Stalled', { outcome: 'Failed' }, 'Failed'],
    ['Ready', { outcome: 'Succeeded', message: 'done' }, undefined],
    ['Stalled', { outcome: 'Cancelled' }, undefined],
    ['Stalled', { outcome: 'Deleted' }, undefined],
  ];
  for (const [condition, result, failure] of cases) {
    it(`${condition} with the outcome ${result.outcome} is ${failure ? 'a' : 'no'} failure`, () => {
      assert.equal(remarksOn(kind, being(condition), { stage: '', ...result }).failure, failure);
    });
  }

  it('a long-lived object does not fail', () => {
    assert.equal(
      remarksOn({ ...kind, isLongLived: true }, being('Stalled'), { stage: '' }).failure,
      undefined,
    );
  });

  it('tell of the latest action', () => {
    const request = object('web');
    request.metadata.annotations = withAction(request, { verb: 'pause' });
    const action = {
      verb: 'promote',
      detail: 'batch 1',
      at: '2026-01-01T03:00:00Z',
      by: 'bob',
      reason: 'fine',
    };
    request.metadata.annotations = withAction(request, action);
    assert.equal(
      remarksOn(kind, request, { stage: '' }).lastAction,
      'promote batch 1 at 2026-01-01T03:00:00Z by bob: fine',
    );
  });
});

describe('the step that finds its request failed', () => {
  const result: StepResult = { stage: 'Over', outcome: 'Failed', message: 'no such pod' };

  function run(mayFail?: boolean): Promise<unknown> {
    const request = object('web');
    const kube = { withSignal: () => kube, now: Date.now, find: () => request } as unknown as KubeClient;
    const activities = createActivities(
      kind,
      { look: (context) => context.read().then(() => result) },
      { kube, log: pino({ enabled: false }), onFailure: () => assert.fail('it was counted') },
    );
    const input = { request: requestRefOf(kind, request), now: 0, mayFail };
    return new MockActivityEnvironment().run(() => activities['ConfigMap.look']!(input));
  }

  it('fails for good, uncounted and with its result', async () => {
    const error = await run(true).catch((thrown: unknown) => thrown);
    assert.ok(error instanceof ApplicationFailure);
    const { message, type, nonRetryable, category, stack, details } = error;
    assert.deepEqual(
      [message, type, nonRetryable, category, stack, details],
      ['no such pod', REQUEST_FAILED, true, 'BENIGN', '', [await run()]],
    );
  });

  it('returns as usual to a workflow that has not asked for that, as none of the first release does', async () => {
    assert.deepEqual(JSON.parse(JSON.stringify(await run())), { ...result, failure: 'no such pod' });
  });
});
