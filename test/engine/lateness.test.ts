import assert from 'node:assert/strict';
import { MockActivityEnvironment } from '@temporalio/testing';
import { pino } from 'pino';
import { createActivities } from '../../src/activities/engine/activities.js';
import { activityTypeOf, type StepInput } from '../../src/api/request.js';
import { batchRelease } from '../../src/domain/batch-release/lifecycle.js';
import type { KubeClient } from '../../src/kube/client.js';

const DUE_AT = 1_000_000;

const CASES: [title: string, scheduledAfterMs: number, followedMs: number | undefined, isOutage: boolean][] =
  [
    ['a step that is on time has had no outage', 1000, undefined, false],
    ['a step that is late has had one', 36_000, undefined, true],
    ['a retry is not late by the time that the attempt before has followed', 36_000, 35_000, false],
    ['a retry is late by the time since then', 66_000, 35_000, true],
  ];

describe('the lateness of a step', () => {
  for (const [title, scheduledAfterMs, followedMs, isOutage] of CASES) {
    it(title, async () => {
      const now = DUE_AT + scheduledAfterMs;
      const kube = { withSignal: () => kube, now: () => now } as unknown as KubeClient;
      const activities = createActivities(
        batchRelease,
        { ask: async (context) => ({ stage: String(await context.watchingSince()) }) },
        { kube, log: pino({ enabled: false }) },
      );
      const request = { kind: 'BatchRelease', namespace: 'shop', name: 'web', uid: 'a' };
      const input: StepInput = { request, now: DUE_AT, dueAt: DUE_AT };
      const attempt = new MockActivityEnvironment({
        currentAttemptScheduledTimestampMs: now,
        heartbeatDetails: followedMs,
      });
      assert.deepEqual(await attempt.run(() => activities[activityTypeOf(batchRelease, 'ask')]!(input)), {
        stage: String(isOutage ? now : 0),
      });
    });
  }
});
